#include <fmt/format.h>

#include "economy/draws/roll.hpp"
#include "economy/rules/deals.hpp"

namespace bursar::economy {
namespace {

/// The mark that a reset deletes, and what is wrong with the reset if the account lacks it.
struct reset_target {
  mark_id id;
  std::optional<result> invalid{};
};

result nothing_to_reset(std::string_view kind, const std::string& id, std::string_view why,
                        const situation& s) {
  return reply_to(s.request, error_code::bad_request, fmt::format("{} {} {}", kind, in_quotes(id), why));
}

reset_target offer_target(const std::string& id, const situation& s) {
  const auto* offer = find(s.catalog.offers, id);
  if (offer == nullptr)
    return {id_of<marks::limit>(id), not_in_catalog(error_code::unknown_offer, "offer", id, s)};
  if (!offer->limit) return {id_of<marks::limit>(id), nothing_to_reset("offer", id, "has no limit", s)};
  return {id_of_limit(id, *offer->limit)};
}

reset_target reward_target(const std::string& id, const situation& s) {
  reset_target target{id_of<marks::periodic_claim>(id)};
  const auto* terms = find(s.catalog.rewards, id);
  if (terms == nullptr) {
    target.invalid = not_in_catalog(error_code::unknown_reward, "reward", id, s);
  } else if (!terms->every) {
    target.invalid = nothing_to_reset("reward", id, "isn't periodic: claim it with a new source", s);
  }
  return target;
}

reset_target counter_target(const std::string& id, const situation& s) {
  reset_target target{id_of_counter(id)};
  if (!s.catalog.index.counters.contains(id))
    target.invalid = not_in_catalog(error_code::bad_request, "counter", id, s);
  return target;
}

reset_target target_of(const reset& op, const situation& s) {
  if (!op.offer.empty()) return offer_target(op.offer, s);
  return op.reward.empty() ? counter_target(op.counter, s) : reward_target(op.reward, s);
}

outcome restart_regen(const std::string& asset, const situation& s) {
  if (auto invalid = check_declared({{asset, 1}}, s)) return *invalid;
  if (!s.catalog.terms_of(asset).regen) return nothing_to_reset("asset", asset, "has no regen", s);
  if (auto refused = check_version(s)) return *refused;
  effects made;
  made.records.emplace_back(put_mark(asset, marks::regen{s.now}));
  return made;
}

}  // namespace

outcome rule(const reset& op, const situation& s) {
  if (!op.regen.empty()) return restart_regen(op.regen, s);
  auto target = target_of(op, s);
  effects made;
  if (s.owner().mark_at(target.id) != nullptr) made.records.emplace_back(mark_record{std::move(target.id)});
  if (!op.counter.empty()) {
    draw_counts counts{s.owner()};
    counts.take(op.counter);
    std::ranges::move(counts.changes(s.now), std::back_inserter(made.records));
  }
  if (made.records.empty() && target.invalid) return *target.invalid;
  if (auto refused = check_version(s)) return *refused;
  return made;
}

}  // namespace bursar::economy
