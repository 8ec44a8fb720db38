#include "economy/rules/ceilings.hpp"

#include "economy/draws/prizes.hpp"
#include "economy/rules/draws.hpp"

namespace bursar::economy {
namespace {

/// What a write is judged by.
enum class ceiling_reach { nothing, its_request, its_period };

bool is_counted(const request& asked) {
  return summary_of(asked).has_ceilings && !asked.force && payment_of(asked) == nullptr;
}

/// It has no goods of its own, and stands for those of its cart.
bool claims_an_order(const request& step, const catalog& terms) {
  const auto* claim = std::get_if<reward>(&step.op);
  const auto* order = claim != nullptr ? find(terms.rewards, claim->reward) : nullptr;
  return order != nullptr && order->exclusive && order->grants.empty() && order->draws.empty() &&
         order->refills.empty();
}

/// A cart's goods are all paid for, whichever step has the payment. In any other batch, what the account made
/// earlier mustn't get a payment refused.
ceiling_reach reach_of(const situation& s) {
  if (!s.catalog.index.has_ceilings || !is_counted(s.request) || s.catalog.is_uncapped(s.request.account))
    return ceiling_reach::nothing;
  const auto steps = s.whole != nullptr ? steps_in(*s.whole) : std::span<const request>{};
  if (std::ranges::none_of(steps, payment_of)) return ceiling_reach::its_period;
  const bool is_cart =
      std::ranges::any_of(steps, [&](const request& step) { return claims_an_order(step, s.catalog); });
  return is_cart ? ceiling_reach::nothing : ceiling_reach::its_request;
}

/// What pays a debt was made too.
amount units_made(const ledger_line* line, std::span<const record> records, const std::string& asset) {
  auto units = line != nullptr ? line->change : 0;
  for (const auto& each : records) {
    const auto* debt = std::get_if<debt_record>(&each);
    if (debt != nullptr && debt->asset == asset) units += debt->repaid;
  }
  return std::max<amount>(units, 0);
}

amount made_by_earlier_steps(const std::string& asset, const situation& s) {
  amount sum = 0;
  for (const auto& step : s.books.entries_since(s.began)) {
    if (step.account != s.request.account || !is_counted(*step.request)) continue;
    const auto line = std::ranges::find(step.lines, asset, &ledger_line::asset);
    add_capped(sum, units_made(line != step.lines.end() ? &*line : nullptr, step.records.value(), asset));
  }
  return sum;
}

marks::made open_count(const std::string& asset, const ceiling_terms& ceiling, const situation& s) {
  const auto* last = s.owner().find_mark<marks::made>(asset);
  const bool goes_on = last != nullptr && !s.catalog.calendar.has_ended(ceiling.per, last->since, s.now);
  return goes_on ? *last : marks::made{.since = s.now};
}

std::optional<refusal> check_ceiling(const std::string& asset, amount needed, ceiling_reach reach,
                                     const situation& s) {
  const auto& ceiling = s.catalog.terms_of(asset).ceiling;
  if (!ceiling) return std::nullopt;
  const bool has_period = ceiling->in_period && reach == ceiling_reach::its_period;
  auto max = has_period ? ceiling->in_request
                        : std::min(ceiling->in_request, ceiling->in_period.value_or(max_amount));
  auto left = max == max_amount ? max : std::max<amount>(max - made_by_earlier_steps(asset, s), 0);
  const auto count = has_period ? open_count(asset, *ceiling, s) : marks::made{};
  const auto in_period = ceiling->in_period.value_or(max_amount);
  const bool period_binds = has_period && in_period - count.units <= left;
  if (period_binds) {
    max = in_period;
    left = std::max<amount>(max - count.units, 0);
  }
  if (needed <= left) return std::nullopt;
  return refusal{
      error_code::ceiling_reached,
      fmt::format("could make {} {}, and the ceiling of {} for {} has room for {}", needed, asset, max,
                  period_binds ? "this period" : "one request", left),
      {.asset = asset,
       .needed = needed,
       .max = max,
       .left = left,
       .resets_at = period_binds ? s.catalog.calendar.end_of(ceiling->per, count.since) : std::nullopt},
      true};
}

/// What the request names to be given, before any overflow.
amounts goods_asked_for(const situation& s) {
  amounts goods;
  if (const auto [deal, quantity] = deal_of(s.request, s.catalog); deal != nullptr) {
    for (const auto& [asset, unit] : deal->grants) goods[asset] = capped_product(unit, quantity);
  }
  for (const auto* named : named_amounts(s.request)) {
    for (const auto& [asset, units] : *named) goods[asset] = std::max<amount>(units, 0);
  }
  if (const auto* op = std::get_if<grant>(&s.request.op)) {
    for (const auto& each : op->new_items) add_capped(goods[each.asset], 1);
  }
  return goods;
}

/// What the request's price takes of that very asset.
amount price_in(const std::string& asset, const situation& s) {
  const auto* op = std::get_if<purchase>(&s.request.op);
  const auto* offer = op != nullptr ? find(s.catalog.offers, op->offer) : nullptr;
  return offer != nullptr ? capped_product(amount_in(offer->price, asset), op->quantity) : 0;
}

/// From the account before the write, and so whatever is rolled.
amounts most_given(const situation& s) {
  const posting wallet{s};
  const auto asked = goods_asked_for(s);
  auto most = asked;
  for (const auto& [asset, units] : asked) {
    for (const auto& [becomes, rate] : s.catalog.terms_of(asset).overflow_into)
      add_capped(most[becomes], capped_product(rate, std::max<amount>(units - wallet.room_for(asset), 0)));
  }
  const auto [deal, quantity] = deal_of(s.request, s.catalog);
  const auto plan = deal != nullptr ? plan_draws(*deal, quantity, s.owner(), s.catalog) : draw_plan{};
  if (!plan.has_table_that(&table_summary::has_ceiling, s.catalog)) return most;
  const auto room = [&](const std::string& asset) {
    return wallet.room_for(asset) - amount_in(asked, asset);
  };
  for (const auto& [asset, units] : most_drawn(plan, s.catalog, past_room(plan, s.catalog, room)))
    add_capped(most[asset], units);
  return most;
}

std::optional<refusal> check_most_made(ceiling_reach reach, const situation& s) {
  const posting wallet{s};
  for (const auto& [asset, units] : most_given(s)) {
    const auto fits = s.catalog.terms_of(asset).discards_overflow ? wallet.room_for(asset) : max_amount;
    const auto gain = std::min(units - price_in(asset, s), fits);
    if (auto refused = check_ceiling(asset, gain, reach, s)) return refused;
  }
  return std::nullopt;
}

}  // namespace

std::optional<refusal> count_towards_ceilings(effects& made, const situation& s) {
  const auto reach = reach_of(s);
  if (reach == ceiling_reach::nothing) return std::nullopt;
  const bool has_drawn = !made.remarks.draws.empty();
  if (auto refused = has_drawn ? check_most_made(reach, s) : std::nullopt) return refused;

  boost::container::small_flat_map<std::string, amount, 2> gains;
  const auto note = [&](const std::string& asset, const ledger_line* line) {
    if (s.catalog.terms_of(asset).ceiling) gains.emplace(asset, units_made(line, made.records, asset));
  };
  for (const auto& line : made.lines) note(line.asset, &line);
  for (const auto& each : made.records) {
    if (const auto* debt = std::get_if<debt_record>(&each)) note(debt->asset, nullptr);
  }
  for (const auto& [asset, units] : gains) {
    if (units == 0) continue;
    if (auto refused = has_drawn ? std::nullopt : check_ceiling(asset, units, reach, s)) return refused;
    const auto& ceiling = s.catalog.terms_of(asset).ceiling;
    if (!ceiling || !ceiling->in_period) continue;
    auto count = open_count(asset, *ceiling, s);
    add_capped(count.units, units);
    made.records.emplace_back(put_mark(asset, count));
  }
  return std::nullopt;
}

std::optional<refusal> foresee_ceilings(const situation& s) {
  const auto reach = reach_of(s);
  return reach != ceiling_reach::nothing ? check_most_made(reach, s) : std::nullopt;
}

}  // namespace bursar::economy
