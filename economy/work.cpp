#include "economy/work.hpp"

#include "economy/request/requests.hpp"
#include "economy/rules/draws.hpp"

namespace bursar::economy {
namespace {

// So many of each cost about as much as a transaction. An item costs as much by itself.
constexpr std::size_t rolls_in_a_unit = 16;
constexpr std::size_t entries_in_a_unit = 32;
constexpr std::size_t bytes_in_a_unit = 1024;

std::size_t up_to(amount count, amount bound) {
  return static_cast<std::size_t>(std::clamp<amount>(count, 0, bound));
}

std::size_t work_of_deal(const deal_terms& deal, amount quantity, const catalog& terms) {
  auto work = up_to(most_items(deal, quantity, terms), max_items_made);
  for (const auto& [id, times] : deal.draws) {
    const auto& table = terms.index.tables.at(id);
    work += up_to(capped_product(times, quantity), max_draws) * table.depth / rolls_in_a_unit;
    // Its prizes are then held against the account's room, or counted.
    if (table.may_refuse || table.fills_a_bag || terms.tables.at(id).is_box)
      work += table.entries / entries_in_a_unit;
  }
  return work;
}

/// What its `weight` can't show without the catalog.
std::size_t hidden_work(const request& asked, const catalog& terms) {
  if (const auto [deal, quantity] = deal_of(asked, terms); deal != nullptr)
    return work_of_deal(*deal, quantity, terms);
  std::size_t work = 0;
  for (const auto& step : steps_in(asked)) work += hidden_work(step, terms);
  if (!summary_of(asked).gives_at_will) return work;
  for (const auto* named : named_amounts(asked)) work += up_to(terms.count_items(*named), max_items_made);
  return work;
}

std::size_t work_of_items(const std::vector<item>& items) {
  auto work = items.size();
  for (const auto& each : items) work += each.data.size() / bytes_in_a_unit;
  return work;
}

}  // namespace

std::size_t work_of(const request& asked, const catalog& terms) {
  if (const auto* read = std::get_if<odds>(&asked.op)) {
    const auto* table = find(terms.tables, read->table);
    return 1 + (table != nullptr ? table->entries.size() / entries_in_a_unit : 0);
  }
  return is_write(asked) ? weight(asked, {}) + named_items(asked).size() + hidden_work(asked, terms) : 1;
}

std::size_t work_of(const result& reply) {
  auto work = 1 + work_of_items(reply.items) + reply.draws.size() / 2 + reply.offers.size() +
              reply.rewards.size() +
              (reply.balances.size() + reply.odds.size()) / read_sizes::amounts_in_a_row;
  for (const auto& step : reply.steps) work += work_of(step);
  for (const auto& each : reply.holds) work += 1 + work_of_items(each.items);
  for (const auto* listed : {&reply.transactions, &reply.trail}) {
    for (const auto& each : *listed) work += work_of(each.result);
  }
  return work;
}

}  // namespace bursar::economy
