#include "economy/draws/prizes.hpp"

namespace bursar::economy {
namespace {

using by_table = std::map<std::string, amounts>;

const amounts& most_of_one_draw(const std::string& table, const catalog& terms, const auto& may_overflow,
                                by_table& known) {
  if (const auto* most = find(known, table)) return *most;
  amounts most;
  std::set<std::string_view> inner_tables;
  for (const auto& [name, entry] : terms.tables.at(table).entries) {
    static const amounts nothing;
    const auto& inner =
        entry.table.empty() ? nothing : most_of_one_draw(entry.table, terms, may_overflow, known);
    amounts own;
    for (const auto& [asset, range] : entry.grants) {
      add_capped(own[asset], range.high);
      for (const auto& [becomes, rate] : terms.terms_of(asset).overflow_into) {
        if (may_overflow(asset)) add_capped(own[becomes], capped_product(rate, range.high));
      }
    }
    for (auto& [asset, units] : own) {
      add_capped(units, amount_in(inner, asset));
      most[asset] = std::max(most[asset], units);
    }
    if (!inner_tables.insert(entry.table).second) continue;
    for (const auto& [asset, units] : inner) most[asset] = std::max(most[asset], units);
  }
  return known[table] = std::move(most);
}

const amounts& least_of_one_draw(const std::string& table, const catalog& terms, by_table& known) {
  if (const auto* least = find(known, table)) return *least;
  std::optional<amounts> least;
  for (const auto& [name, entry] : terms.tables.at(table).entries) {
    auto prize = entry.table.empty() ? amounts{} : least_of_one_draw(entry.table, terms, known);
    for (const auto& [asset, range] : entry.grants) add_capped(prize[asset], range.low);
    if (!least) least = prize;
    for (auto& [asset, units] : *least) units = std::min(units, prize[asset]);
  }
  return known[table] = without_zeros(least.value_or(amounts{}));
}

}  // namespace

amounts most_drawn(const amounts& draws, amount quantity, const catalog& terms,
                   const std::function<bool(const std::string&)>& may_overflow) {
  by_table known;
  amounts most;
  for (const auto& [table, times] : draws) {
    for (const auto& [asset, units] : most_of_one_draw(table, terms, may_overflow, known))
      add_capped(most[asset], capped_product(units, capped_product(times, quantity)));
  }
  return most;
}

amounts least_drawn(const std::string& table, const catalog& terms) {
  by_table known;
  return least_of_one_draw(table, terms, known);
}

std::optional<excess_prize> find_excess(const amounts& draws, amount quantity, const catalog& terms,
                                        const std::function<amount(const std::string&)>& room) {
  const auto may_refuse = [&](const auto& each) { return terms.index.tables.at(each.first).may_refuse; };
  if (std::ranges::none_of(draws, may_refuse)) return std::nullopt;
  const auto rolled = most_drawn(draws, quantity, terms, [](const std::string& /*asset*/) { return false; });
  const auto may_overflow = [&](const std::string& asset) { return rolled.at(asset) > room(asset); };
  for (const auto& [asset, most] : most_drawn(draws, quantity, terms, may_overflow)) {
    if (terms.terms_of(asset).refuses_overflow() && most > room(asset)) return excess_prize{asset, most};
  }
  return std::nullopt;
}

}  // namespace bursar::economy
