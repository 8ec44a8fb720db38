#include "economy/draws/proof.hpp"

#include <absl/numeric/int128.h>
#include <fmt/format.h>

#include "economy/draws/dice.hpp"
#include "economy/rules/draws.hpp"

namespace bursar::economy {
namespace {

using wide_amounts = std::map<std::string, absl::int128>;

void add(wide_amounts& sum, const amounts& more, absl::int128 times) {
  for (const auto& [asset, units] : more) sum[asset] += units * times;
}

std::string describe_draw(const draw& made) {
  std::string text = quoted(fmt::format("{}", fmt::join(made.entries, "/")));
  for (const auto& [asset, units] : made.grants) text += fmt::format(", {} {}", units, quoted(asset));
  for (const auto& [counter, count] : made.pity)
    text += fmt::format(", after {} on {}", count, quoted(counter));
  return text;
}

fault counts_fault(const entry& stored, const roller& dealer) {
  auto due = dealer.counts();
  stored.for_each<mark_record>([&](const mark_record& set) {
    if (const auto* count = find(due, set.id); count != nullptr && set.value && set.value->count == *count)
      due.erase(set.id);
  });
  if (due.empty()) return std::nullopt;
  return fmt::format("leaves another count of {} than its draws do", quoted(due.begin()->first.name));
}

fault lines_fault(const entry& stored, const deal_terms& deal, amount quantity, const catalog& terms) {
  wide_amounts due;
  add(due, deal.grants, quantity);
  for (const auto& each : stored.remarks.draws) add(due, each.grants, 1);
  for (const auto& [asset, units] : stored.remarks.converted) {
    if (const auto* converts = find(terms.assets, asset)) add(due, converts->overflow_into, units);
  }
  // What is converted and discarded is counted only so far.
  if (std::ranges::any_of(due, [](const auto& each) { return each.second > max_amount; }))
    return std::nullopt;
  add(due, stored.remarks.converted, -1);
  add(due, stored.remarks.discarded, -1);
  for (const auto& line : stored.lines) due[line.asset] -= line.change;
  if (const auto* bought = std::get_if<purchase>(&stored.request->op)) {
    const auto& price = terms.offers.at(bought->offer).price;
    add(due, price, -quantity);
    // Which of its assets paid for a pool depends on the balances.
    for (const auto& [name, units] : price) {
      if (!terms.pools.contains(name)) continue;
      due.erase(name);
      for (const auto& asset : terms.pools.at(name)) due.erase(asset);
    }
  }
  for (const auto& [asset, units] : due) {
    if (units != 0) return fmt::format("changes {} by other than its draws give", quoted(asset));
  }
  return std::nullopt;
}

}  // namespace

catalog part_that_draws(catalog whole) {
  catalog part;
  const auto draws = [](const auto& deal) { return !deal.second.draws.empty(); };
  std::ranges::copy_if(whole.offers, std::inserter(part.offers, part.offers.end()), draws);
  std::ranges::copy_if(whole.rewards, std::inserter(part.rewards, part.rewards.end()), draws);
  std::erase_if(whole.assets, [](const auto& asset) { return asset.second.overflow_into.empty(); });
  part.assets = std::move(whole.assets);
  part.pools = std::move(whole.pools);
  part.tables = std::move(whole.tables);
  return part;
}

fault draws_fault(const entry& stored, const catalog& terms, roller::counts_before before) {
  const auto& draws = stored.remarks.draws;
  if (stored.remarks.dice != dice_version) return "has draws of an algorithm that is unknown here";
  const auto [deal, quantity] = deal_of(*stored.request, terms);
  if (deal == nullptr || !is_amount(quantity) || count_draws(*deal, quantity) != std::ssize(draws))
    return "has another number of draws than its catalog makes";
  roller dealer{terms, stored.account, std::move(before)};
  const auto rolled = dealer.roll(deal->draws, quantity);
  if (const auto [found, due] = std::ranges::mismatch(draws, rolled); found != draws.end()) {
    return fmt::format("has draw {} as {}, but it rolls as {}", found - draws.begin(), describe_draw(*found),
                       describe_draw(*due));
  }
  if (auto found = counts_fault(stored, dealer)) return found;
  return lines_fault(stored, *deal, quantity, terms);
}

}  // namespace bursar::economy
