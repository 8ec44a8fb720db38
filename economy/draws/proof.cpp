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
  std::string text = in_quotes(fmt::format("{}", fmt::join(made.entries, "/")));
  for (const auto& [asset, units] : made.grants) text += fmt::format(", {} {}", units, in_quotes(asset));
  for (const auto& [counter, count] : made.pity)
    text += fmt::format(", after {} on {}", count, in_quotes(counter));
  return text;
}

draw_counts counts_in(const account_changes& state, const catalog& terms) {
  const auto one = [&](const std::string& table) {
    const auto* kept = state.find_mark<marks::draws>(table);
    // An edited row may have left any number.
    const auto is_sound = [](amount count) { return count >= 0 && count <= max_amount; };
    const bool is_usable = kept != nullptr && is_sound(kept->made) &&
                           std::ranges::all_of(kept->pity, is_sound, &amounts::value_type::second) &&
                           std::ranges::all_of(kept->drawn, is_sound, &amounts::value_type::second);
    return is_usable ? kept : nullptr;
  };
  const auto all = [&state, one] {
    draw_counts::by_table found;
    for (const auto& [id, value] : state.marks) {
      if (const auto* kept = id.kind == marks::draws::kind ? one(id.name) : nullptr) found[id.name] = kept;
    }
    return found;
  };
  return {one, all, terms};
}

fault counts_fault(const entry& stored, const draw_counts& counts) {
  for (auto& due : counts.changes(stored.time)) {
    auto& counted = std::get<marks::draws>(due.value.value());
    counted.sequence = stored.sequence;
    bool is_there = false;
    stored.for_each<mark_record>([&](const mark_record& set) {
      // A clock that was behind dates the mark before its entry.
      if (const auto* found = set.puts<marks::draws>()) counted.at = found->at;
      is_there = is_there || set == due;
    });
    if (!is_there)
      return fmt::format("leaves other counts of table {} than its draws do", in_quotes(due.id.name));
  }
  return std::nullopt;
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
  stored.for_each_gain([&](const std::string& asset, amount gain) { due[asset] -= gain; });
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
    if (units != 0) return fmt::format("changes {} by other than its draws give", in_quotes(asset));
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
  part.lineage.pity = std::move(whole.lineage.pity);
  part.lineage.tables = std::move(whole.lineage.tables);
  part.lineage.boxes = std::move(whole.lineage.boxes);
  part.index.tables = std::move(whole.index.tables);
  return part;
}

fault draws_fault(const entry& stored, const catalog& terms, const std::string& secret,
                  const account_changes& before) {
  const auto& draws = stored.remarks.draws;
  if (stored.remarks.dice != dice_version) return "has draws of an algorithm that is unknown here";
  const auto [deal, quantity] = deal_of(*stored.request, terms);
  if (deal == nullptr || !is_amount(quantity) || count_draws(*deal, quantity) != std::ssize(draws))
    return "has another number of draws than its catalog makes";
  auto counts = counts_in(before, terms);
  refill(*deal, counts);
  const auto rolled = roll(deal->draws, quantity, terms, secret, stored.account, counts);
  if (const auto [found, due] = std::ranges::mismatch(draws, rolled); found != draws.end()) {
    return fmt::format("has draw {} as {}, but it rolls as {}", found - draws.begin(), describe_draw(*found),
                       describe_draw(*due));
  }
  if (auto found = counts_fault(stored, counts)) return found;
  return lines_fault(stored, *deal, quantity, terms);
}

}  // namespace bursar::economy
