#include "economy/draws/roll.hpp"
#include "economy/rules/counts.hpp"
#include "economy/rules/deals.hpp"

namespace bursar::economy {
namespace {

/// The marks that a reset deletes, and what is wrong with the reset if the account has none of them.
struct reset_target {
  std::vector<mark_id> ids;
  std::optional<result> invalid{};
};

reset_target offer_target(const std::string& id, const situation& s) {
  const auto* offer = find(s.catalog.offers, id);
  const auto own = marks_of_limit(id, s.catalog);
  if (offer == nullptr) return {own, not_in_catalog(error_code::unknown_offer, "offer", id, s)};
  if (!offer->limit) return {own, bad_request(s, "offer {} has no limit", in_quotes(id))};
  return {marks_of_limit(name_of_limit(id, offer->limit->counter), s.catalog)};
}

reset_target reward_target(const std::string& id, const situation& s) {
  std::vector<mark_id> claim;
  for (auto& each : s.catalog.ids_of_reward(id))
    claim.push_back(id_of<marks::periodic_claim>(std::move(each)));
  const auto* terms = find(s.catalog.rewards, id);
  if (terms == nullptr) return {claim, not_in_catalog(error_code::unknown_reward, "reward", id, s)};
  if (terms->every) return {claim};
  return {claim, bad_request(s, "reward {} isn't periodic: claim it with a new source", in_quotes(id))};
}

reset_target target_of(const reset& op, const situation& s) {
  if (!op.offer.empty()) return offer_target(op.offer, s);
  if (!op.reward.empty()) return reward_target(op.reward, s);
  const auto counts = marks_of_limit(name_of_limit("", op.counter), s.catalog);
  if (s.catalog.index.limit_counters.contains(op.counter) ||
      s.catalog.index.pity_counters.contains(op.counter))
    return {counts};
  return {counts, not_in_catalog(error_code::bad_request, "counter", op.counter, s)};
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
  for (auto& id : target.ids) {
    if (s.owner().mark_at(id) != nullptr) made.records.emplace_back(mark_record{std::move(id)});
  }
  if (!op.counter.empty()) {
    draw_counts counts{s.owner(), s.catalog};
    counts.forget(op.counter);
    std::ranges::move(counts.changes(s.now), std::back_inserter(made.records));
  }
  if (made.records.empty() && target.invalid) return *target.invalid;
  if (auto refused = check_version(s)) return *refused;
  return made;
}

}  // namespace bursar::economy
