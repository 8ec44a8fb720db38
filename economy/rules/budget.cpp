#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include "economy/catalog/stock.hpp"
#include "economy/draws/dice.hpp"
#include "economy/draws/prizes.hpp"
#include "economy/rules/draws.hpp"

namespace bursar::economy {
namespace {

amounts most_added_by(const deal_terms& deal, amount quantity, const situation& s) {
  const auto& terms = s.catalog;
  auto most = most_drawn(plan_draws(deal, quantity, s.owner(), terms), terms,
                         [](const std::string& /*asset*/) { return true; });
  for (const auto& [asset, unit] : deal.grants) {
    add_capped(most[asset], unit * quantity);
    for (const auto& [becomes, rate] : terms.terms_of(asset).overflow_into)
      add_capped(most[becomes], capped_product(rate, unit * quantity));
  }
  return most;
}

amounts added_by(const effects& made, const situation& s) {
  if (!made.remarks.draws.empty()) {
    const auto [deal, quantity] = deal_of(s.request, s.catalog);
    return most_added_by(*deal, quantity, s);
  }
  amounts added;
  for (const auto& line : made.lines) added[line.asset] = std::max<amount>(line.change, 0);
  for (const auto& each : made.records) {
    if (const auto* debt = std::get_if<debt_record>(&each)) added[debt->asset] += debt->repaid;
  }
  return without_zeros(std::move(added));
}

std::string budget_tally(const std::string& asset, const situation& s) {
  constexpr std::size_t digest_bytes = 16;
  return fmt::format(
      "{}budget:{}:{}", tally_prefix, s.catalog.calendar.first_date_of(period::day, s.now),
      absl::BytesToHexString(keyed_digest(s.request.operator_name, asset).substr(0, digest_bytes)));
}

}  // namespace

std::optional<result> charge_budget(effects& made, const situation& s) {
  const auto& budget = s.request.operator_budget;
  if (!budget || !summary_of(s.request).gives_at_will) return std::nullopt;
  const auto token = in_quotes(s.request.operator_name);
  for (const auto& [asset, units] : added_by(made, s)) {
    const auto* most = find(*budget, asset);
    if (most == nullptr) {
      return reply_to(
          s.request, error_code::forbidden,
          fmt::format("token {} may not add {}: its max lacks that very id, and a pool there doesn't count",
                      token, in_quotes(asset)));
    }
    const auto tally = budget_tally(asset, s);
    if (add_to_tally(tally, units, *most, made, s)) continue;
    return reply_to(
        s.request, error_code::forbidden,
        fmt::format(
            "token {} may add at most {} {} a day, and has {} left for these {}: wait for the next day, or "
            "raise its max",
            token, *most, asset, std::max<amount>(*most - s.books.units_sold(tally), 0), units));
  }
  return std::nullopt;
}

}  // namespace bursar::economy
