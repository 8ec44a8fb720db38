#include "books/audit/row_check.hpp"

#include <fmt/format.h>

#include "persistence/archive/state.hpp"

namespace bursar::books {
namespace {

using economy::in_quotes;
using economy::step_claim;

/// Of these items, by id: each as its last archived step left it.
std::map<std::string, item_row> archived_items(store& db, const std::vector<std::string>& ids) {
  std::map<std::string, item_row> found;
  for (const auto& [id, stored] : read_archived(db, economy::item_checkpoint::kind, ids)) {
    if (auto known = readable_archived<economy::item_checkpoint>(stored))
      found[id] = std::move(known->placed);
  }
  return found;
}

std::optional<codec::position> taker_of(store& db, const std::string& id, std::int64_t step) {
  const auto found = db.read(query::by_key<claim_row>{std::array{codec::digest(step_claim(id, step))}});
  return found.empty() ? std::nullopt : std::optional{found.front().made_by};
}

/// The item as the last of its claimed steps left it. Empty if that step's row can't tell.
std::optional<due_row<item_table>> by_the_claims(store& db, const std::string& id) {
  const auto archived = archived_items(db, {id});
  std::int64_t taken = archived.empty() ? 0 : archived.at(id).last.step;
  for (std::int64_t stride = 1; stride != 0;) {
    const bool is_taken = taker_of(db, id, taken + stride).has_value();
    if (is_taken) taken += stride;
    stride = is_taken ? 2 * stride : stride / 2;
  }
  const auto at = taker_of(db, id, taken);
  if (!at && !archived.empty()) return item_table::as_due(archived.at(id));
  if (!at) return due_row<item_table>{.next_claim = step_claim(id, 1)};
  std::optional<due_row<item_table>> due;
  for (const auto& row : db.read(query::rows{{&*at, 1}, false})) {
    const auto entry = intact_entry(row);
    if (!entry) continue;
    entry->for_each_placed_item([&](item_row&& each) {
      if (each.last.item.id == id) due = item_table::as_due(std::move(each));
    });
  }
  return due;
}

}  // namespace

due_row<item_table> item_table::as_due(item_row row) {
  auto next_claim = step_claim(row.last.item.id, row.last.step + 1);
  auto at = row.at;
  return {std::move(row), std::move(next_claim), {std::move(at)}};
}

void item_table::drop_archived(store& db, std::vector<wrong_row<item_table>>& rows) {
  std::vector<std::string> ids;
  std::ranges::transform(rows, std::back_inserter(ids), &wrong_row<item_table>::key);
  const auto archived = archived_items(db, ids);
  std::erase_if(rows, [&](const wrong_row<item_table>& each) {
    const auto* last = economy::find(archived, each.key);
    return last != nullptr && each.due.row && last->last.step > each.due.row->last.step;
  });
}

void item_table::add_due(const economy::entry& entry, std::map<key, due_row<item_table>>& due) {
  entry.for_each_placed_item([&](item_row&& each) {
    auto& kept = due[key_of(each)];
    if (!kept.row || kept.row->last.step < each.last.step) kept = as_due(std::move(each));
  });
}

economy::fault item_table::fault_of(const due_row<item_table>& due, const std::optional<row>& found) {
  const auto& left = due.row.value();
  // Whether a later step is true is for its entry, or for `strays_among`, to say.
  if (found == left || (found && found->last.step > left.last.step)) return std::nullopt;
  const auto name = in_quotes(key_of(left));
  if (!found) return fmt::format("item {}, which row {} changed last, isn't stored", name, left.at.sequence);
  if (found->at.account != left.at.account) {
    return fmt::format("item {}, which row {} changed last, is stored for account {}", name, left.at.sequence,
                       in_quotes(found->at.account));
  }
  return fmt::format("item {} isn't as row {} left it", name, left.at.sequence);
}

std::vector<wrong_row<item_table>> item_table::strays_among(store& db, std::span<const row> rows) {
  std::vector<std::string> names;
  for (const auto& each : rows) names.push_back(codec::digest(step_claim(key_of(each), each.last.step)));
  const auto taken = stored_claims(db, names);

  std::map<std::string, const row*> unclaimed;
  std::vector<std::string> ids;
  for (auto name = names.begin(); const auto& each : rows) {
    if (!taken.contains(*name++)) unclaimed[ids.emplace_back(key_of(each))] = &each;
  }
  for (const auto& [id, last] : archived_items(db, ids)) {
    if (last.last.step >= unclaimed.at(id)->last.step) unclaimed.erase(id);
  }

  std::vector<wrong_row<item_table>> strays;
  for (const auto& each : rows) {
    if (!unclaimed.contains(key_of(each))) continue;
    // Where the claims can't tell either, a repair has nothing better than the row itself.
    auto due = by_the_claims(db, key_of(each)).value_or(due_row<item_table>{each});
    due.witnesses.insert(due.witnesses.begin(), each.at);
    strays.push_back({key_of(each), std::move(due), each,
                      fmt::format("has item {} at step {}, which no transaction took",
                                  in_quotes(key_of(each)), each.last.step)});
  }
  return strays;
}

void hold_table::add_due(const economy::entry& entry, std::map<key, due_row<hold_table>>& due) {
  if (const auto listed = entry.listing())
    due[listed->at] = {listed, hold_end_claim(listed->at), {listed->at}};
  entry.for_each<economy::hold_end_record>([&](const economy::hold_end_record& end) {
    due[{entry.account, end.opened}] = {.witnesses = {{entry.account, entry.sequence}}};
  });
}

economy::fault hold_table::fault_of(const due_row<hold_table>& due, const std::optional<row>& found) {
  if (found == due.row) return std::nullopt;
  const auto last = due.witnesses.front().sequence;
  if (!due.row) return fmt::format("lists a hold that row {} ended", last);
  return fmt::format("{} the hold that row {} opened", found ? "differs from" : "doesn't list", last);
}

std::vector<wrong_row<hold_table>> hold_table::strays_among(store& db, std::span<const row> rows) {
  std::vector<key> places;
  std::ranges::transform(rows, std::back_inserter(places), &row::at);
  std::set<key> opened;
  for_each_row(db, places, [&](const codec::row& opener) {
    if (const auto entry = readable_entry(opener); entry && entry->listing())
      opened.insert({opener.account, opener.sequence});
  });
  std::vector<wrong_row<hold_table>> strays;
  for (const auto& each : rows) {
    if (opened.contains(each.at)) continue;
    strays.push_back({each.at,
                      {.witnesses = {each.at}},
                      each,
                      fmt::format("lists a hold that row {} didn't open", each.at.sequence)});
  }
  return strays;
}

}  // namespace bursar::books
