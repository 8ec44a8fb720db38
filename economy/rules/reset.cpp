#include "economy/draws/roll.hpp"
#include "economy/rules/counts.hpp"
#include "economy/rules/deals.hpp"

namespace bursar::economy {
namespace {

/// What a reset changes, and what is wrong with the reset if that is nothing.
struct reset_target {
  std::vector<record> records{};
  std::optional<result> invalid{};
};

std::vector<record> without_limit(const std::string& name, const situation& s) {
  auto cleared = forget_limit(name, s);
  return cleared ? std::vector<record>{std::move(*cleared)} : std::vector<record>{};
}

reset_target offer_target(const std::string& id, const situation& s) {
  const auto* offer = find(s.catalog.offers, id);
  if (offer == nullptr)
    return {without_limit(id, s), not_in_catalog(error_code::unknown_offer, "offer", id, s)};
  if (!offer->limit) return {without_limit(id, s), bad_request(s, "offer {} has no limit", in_quotes(id))};
  return {without_limit(name_of_limit(id, offer->limit->counter), s)};
}

reset_target reward_target(const std::string& id, const situation& s) {
  std::vector<record> claims;
  for (auto& each : s.catalog.ids_of_reward(id)) {
    if (s.owner().find_mark<marks::periodic_claim>(each) != nullptr)
      claims.emplace_back(delete_mark<marks::periodic_claim>(std::move(each)));
  }
  const auto* terms = find(s.catalog.rewards, id);
  if (terms == nullptr) return {claims, not_in_catalog(error_code::unknown_reward, "reward", id, s)};
  if (terms->every) return {claims};
  return {claims, bad_request(s, "reward {} isn't periodic: claim it with a new source", in_quotes(id))};
}

reset_target counter_target(const std::string& counter, const situation& s) {
  reset_target target{without_limit(name_of_limit("", counter), s)};
  draw_counts counts{s.owner(), s.catalog};
  counts.forget(counter);
  std::ranges::move(counts.changes(s.now), std::back_inserter(target.records));
  if (!s.catalog.index.limit_counters.contains(counter) && !s.catalog.index.pity_counters.contains(counter))
    target.invalid = not_in_catalog(error_code::bad_request, "counter", counter, s);
  return target;
}

reset_target target_of(const reset& op, const situation& s) {
  if (!op.offer.empty()) return offer_target(op.offer, s);
  return !op.reward.empty() ? reward_target(op.reward, s) : counter_target(op.counter, s);
}

outcome restart_regen(const std::string& asset, const situation& s) {
  if (auto invalid = check_declared({{asset, 1}}, s)) return *invalid;
  if (!s.catalog.terms_of(asset).regen) return bad_request(s, "asset {} has no regen", in_quotes(asset));
  if (auto refused = check_version(s)) return *refused;
  return effects{.records = {put_mark(asset, marks::regen{s.now})}};
}

outcome refill_box(const std::string& id, const situation& s) {
  const auto* table = find(s.catalog.tables, id);
  if (table == nullptr) return not_in_catalog(error_code::unknown_table, "table", id, s);
  if (!table->is_box)
    return bad_request(s, "table {} is no box: for its pity, reset the counter", in_quotes(id));
  if (auto refused = check_version(s)) return *refused;
  draw_counts counts{s.owner(), s.catalog};
  counts.drawn_from(id).clear();
  return effects{.records = {counts.changes(s.now).front()}};
}

}  // namespace

outcome rule(const reset& op, const situation& s) {
  if (!op.regen.empty()) return restart_regen(op.regen, s);
  if (!op.table.empty()) return refill_box(op.table, s);
  auto target = target_of(op, s);
  if (target.records.empty() && target.invalid) return *target.invalid;
  if (auto refused = check_version(s)) return *refused;
  return effects{.records = std::move(target.records)};
}

}  // namespace bursar::economy
