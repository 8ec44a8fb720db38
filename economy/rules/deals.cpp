#include "economy/rules/deals.hpp"

#include <fmt/format.h>

namespace bursar::economy {
namespace {

/// A pass of 30 days touches 31 of the calendar, and one of 28 days five weeks. These are the units that are
/// in that last day or week.
amount past_their_periods(const std::string& asset, const std::optional<cycle>& every, const situation& s) {
  if (every != cycle{period::day} && every != cycle{period::week}) return 0;
  const std::chrono::days length{every == cycle{period::week} ? 7 : 1};
  const auto lasts = s.catalog.terms_of(asset).lasts.value_or(std::chrono::seconds{});
  const auto* kept = s.owner().find_mark<marks::expiries>(asset);
  if (kept == nullptr || lasts.count() == 0 || (lasts % length).count() != 0) return 0;
  const auto& calendar = s.catalog.calendar;
  const auto earliest_start = calendar.start_of_day(calendar.end_of(every.value(), s.now).value(),
                                                    -std::chrono::floor<std::chrono::days>(lasts));
  auto lots = kept->lots;
  return units_in(take_lapsed(lots, earliest_start + lasts - timestamp::duration{1}));
}

std::optional<refusal> check_required(const std::string& name, amount needed,
                                      const std::optional<cycle>& every, const situation& s) {
  const auto& account = s.owner();
  amount has = 0;
  amount on_hold = 0;
  for (const auto& asset : s.catalog.members_of(name)) {
    has += left_of(account.balance(asset), past_their_periods(asset, every, s));
    on_hold += account.on_hold(asset);
  }
  if (has >= needed) return std::nullopt;
  if (on_hold != 0) s.books.await_time(account.id());
  return refusal{error_code::not_eligible,
                 fmt::format("requires {} {}, has {}", needed, name, has),
                 {.asset = name, .needed = needed, .held = has}};
}

std::optional<refusal> check_unless(const std::string& name, amount bar, const amounts& grants,
                                    amount earlier_units, const situation& s) {
  amount owned = 0;
  amount gained = 0;
  for (const auto& asset : s.catalog.members_of(name)) {
    owned += s.owner().balance(asset) + s.owner().on_hold(asset);
    gained += amount_in(grants, asset) * earlier_units;
  }
  if (owned + gained < bar) return std::nullopt;
  return refusal{
      error_code::not_eligible,
      fmt::format("must have fewer than {} {}, has {}{}", bar, name, owned,
                  owned < bar ? fmt::format(" and would get {} before the last unit", gained) : ""),
      {.asset = name, .held = std::min(owned, max_amount), .max = bar - 1}};
}

std::optional<refusal> check_conditions(const deal_terms& deal, amount quantity,
                                        const std::optional<cycle>& every, const situation& s) {
  for (const auto& [name, needed] : deal.required) {
    if (auto refused = check_required(name, needed, every, s)) return refused;
  }
  for (const auto& [name, bar] : deal.unless) {
    if (auto refused = check_unless(name, bar, deal.grants, quantity - 1, s)) return refused;
  }
  return std::nullopt;
}

}  // namespace

bool is_on_sale(const deal_terms& deal, const situation& s) {
  return deal.is_open(s.now);
}

bool is_on_sale(const offer_terms& offer, const situation& s) {
  if (!offer.available || !offer.is_open(s.now)) return false;
  if (s.catalog.index.expiring.empty()) return true;
  // Release 1.1 published offers that outlast a prize.
  const auto* prize = s.catalog.first_prize_to_expire(offer);
  return s.now < s.catalog.end_of_goods(offer) &&
         (prize == nullptr || !s.catalog.terms_of(*prize).has_expired(s.now));
}

refusal not_on_sale(const std::string& id) {
  return {error_code::not_on_sale, fmt::format("{} is not on sale", id), {}};
}

std::optional<refusal> check_eligible(const offer_terms& offer, amount quantity, const situation& s) {
  return check_conditions(offer, quantity, offer.limit ? std::optional{offer.limit->per} : std::nullopt, s);
}

std::optional<refusal> check_eligible(const reward_terms& reward, amount quantity, const situation& s) {
  return check_conditions(reward, quantity, reward.every, s);
}

stock_period current_stock(const std::string& id, const offer_terms& offer, const situation& s) {
  const auto period_at = [&](timestamp time) {
    return stock_period_of(s.catalog.lineage.offers.of(id), offer, s.catalog.calendar, time);
  };
  auto current = period_at(s.now);
  if (!s.catalog.calendar_has_moved || !current.ends || !std::holds_alternative<period>(offer.stock_per))
    return current;
  // A new time zone and hour together set the date back by at most two days.
  auto later = current;
  for (int ahead = 0; ahead < 2; ++ahead) {
    later = period_at(later.ends.value());
    if (s.books.units_sold(later.key) != 0) current = later;
  }
  return current;
}

}  // namespace bursar::economy
