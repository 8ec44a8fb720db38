#include "economy/draws/roll.hpp"
#include "economy/rules/deals.hpp"

namespace bursar::economy {
namespace {

/// The mark that a reset deletes, and what is wrong with the reset if the account lacks it.
struct reset_target {
  mark_id id;
  std::optional<result> invalid{};
};

reset_target offer_target(const std::string& id, const situation& s) {
  const auto* offer = find(s.catalog.offers, id);
  if (offer == nullptr)
    return {id_of<marks::limit>(id), not_in_catalog(error_code::unknown_offer, "offer", id, s)};
  if (!offer->limit) return {id_of<marks::limit>(id), bad_request(s, "offer {} has no limit", in_quotes(id))};
  return {id_of_limit(id, *offer->limit)};
}

reset_target reward_target(const std::string& id, const situation& s) {
  const auto claim = id_of<marks::periodic_claim>(id);
  const auto* terms = find(s.catalog.rewards, id);
  if (terms == nullptr) return {claim, not_in_catalog(error_code::unknown_reward, "reward", id, s)};
  if (terms->every) return {claim};
  return {claim, bad_request(s, "reward {} isn't periodic: claim it with a new source", in_quotes(id))};
}

reset_target target_of(const reset& op, const situation& s) {
  if (!op.offer.empty()) return offer_target(op.offer, s);
  if (!op.reward.empty()) return reward_target(op.reward, s);
  if (s.catalog.index.limit_counters.contains(op.counter) ||
      s.catalog.index.pity_counters.contains(op.counter))
    return {id_of_counter(op.counter)};
  return {id_of_counter(op.counter), not_in_catalog(error_code::bad_request, "counter", op.counter, s)};
}

outcome restart_regen(const std::string& asset, const situation& s) {
  if (auto invalid = check_declared({{asset, 1}}, s)) return *invalid;
  if (!s.catalog.terms_of(asset).regen) return bad_request(s, "asset {} has no regen", in_quotes(asset));
  if (auto refused = check_version(s)) return *refused;
  return effects{.records = {put_mark(asset, marks::regen{s.now})}};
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
