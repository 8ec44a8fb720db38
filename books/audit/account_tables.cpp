#include "books/audit/account_tables.hpp"

#include <fmt/format.h>

#include "codec/unsaved.hpp"

namespace bursar::books {
namespace {

using economy::in_quotes;
namespace marks = economy::marks;

std::string balance_fault(const account_replay& log, const std::string& asset, const amount* shown) {
  const auto sum = log.sum_of(asset);
  if (shown == nullptr)
    return fmt::format("has no balance of {}, but its ledger sums to {}", in_quotes(asset), sum);
  if (!log.state().balances.contains(asset))
    return fmt::format("holds {} {} with no ledger", *shown, in_quotes(asset));
  return fmt::format("holds {} {}, but its ledger sums to {}", *shown, in_quotes(asset), sum);
}

std::optional<codec::unsaved_balances> readable(std::string_view unsaved) {
  try {
    return codec::decode_unsaved(unsaved);
  } catch (const codec::decode_error&) {
    return std::nullopt;
  }
}

codec::position last_row_of(const account_replay& log) {
  return {log.account(), log.state().head.sequence};
}

void compare_balances(const account_replay& log, const account_tables& stored,
                      std::vector<difference>& found) {
  const auto decoded = readable(stored.unsaved);
  const auto carried = decoded.value_or(codec::unsaved_balances{});
  auto still_carried = carried;
  const auto check = [&](const std::string& asset, const amount* saved) {
    const auto sum = log.sum_of(asset);
    const auto* newer = economy::find(carried, asset);
    // A row that is lost may be the one that had the saved amount.
    const bool may_trail =
        saved == nullptr || *saved == sum || log.has_lost_rows() || log.had_lately(asset, *saved);
    const auto* shown = newer != nullptr && may_trail ? newer : saved;
    const auto units = shown != nullptr ? *shown : 0;
    // `current_balances` shows only what has a row.
    const bool lacks_row = saved == nullptr && shown != nullptr;
    if (units == sum && !lacks_row) return;
    found.push_back({balance_fault(log, asset, units == sum ? nullptr : shown), log.vouches_for(asset),
                     balance_row{log.account(), asset, sum}, balance_row{log.account(), asset, units}});
    if (newer != nullptr && *newer != sum && log.vouches_for(asset)) still_carried.erase(asset);
  };
  const auto is_saved = [&](const std::string& asset) {
    return std::ranges::binary_search(stored.balances, asset, {}, &balance_row::asset);
  };
  for (const auto& row : stored.balances) check(row.asset, &row.units);
  for (const auto& [asset, last] : log.state().balances) {
    if (!is_saved(asset)) check(asset, nullptr);
  }
  for (const auto& [asset, units] : carried) {
    if (!is_saved(asset) && !log.state().balances.contains(asset)) check(asset, nullptr);
  }
  if (decoded && still_carried == carried) return;
  const auto place = last_row_of(log);
  found.push_back({fmt::format("has wrong balances in the column `unsaved` of row {}", place.sequence),
                   log.is_whole(), unsaved_edit{place, codec::encode_unsaved(still_carried)},
                   unsaved_edit{place, stored.unsaved}});
}

std::string mark_fault(const economy::mark_id& id, const std::optional<economy::mark>& due, bool is_stored) {
  const auto name = in_quotes(id.name.empty() ? id.kind : id.kind + " " + id.name);
  if (!due) return fmt::format("has the state {}, which its rows don't leave", name);
  return fmt::format("{} the state {} that row {} set", is_stored ? "differs from" : "lacks", name,
                     std::visit([](const auto& typed) { return typed.sequence; }, *due));
}

void compare_marks(const account_replay& log, std::span<const mark_row> stored,
                   std::vector<difference>& found) {
  const auto check = [&](const economy::mark_id& id, const std::string* bytes) {
    const auto* known = economy::find(log.state().marks, id);
    const auto due = known != nullptr ? *known : std::nullopt;
    const auto due_bytes = due ? codec::encode(*due) : "";
    if (bytes != nullptr ? due && *bytes == due_bytes : !due) return;
    found.push_back({mark_fault(id, due, bytes != nullptr), log.is_whole(),
                     mark_row{log.account(), id, due_bytes},
                     mark_row{log.account(), id, bytes != nullptr ? *bytes : ""}});
  };
  for (const auto& row : stored) check(row.id, &row.value);
  for (const auto& [id, value] : log.state().marks) {
    if (!std::ranges::binary_search(stored, id, {}, &mark_row::id)) check(id, nullptr);
  }
}

std::string lot_fault(const lot_row& due, const economy::paid_lot* stored) {
  const auto name = fmt::format("lot {} of {}{}", due.key.slot, in_quotes(due.key.asset),
                                due.key.hold != 0 ? " on hold" : "");
  const auto shown = [](const economy::paid_lot& lot) {
    return fmt::format("{} units for {} {} from {}", lot.units, lot.money, in_quotes(lot.currency),
                       in_quotes(lot.store));
  };
  if (stored == nullptr) return fmt::format("lacks {}, with {}", name, shown(due.lot));
  return fmt::format("has {} with {}, but its rows leave {}", name, shown(*stored),
                     due.lot.units == 0 ? "none" : shown(due.lot));
}

void compare_lots(const account_replay& log, std::span<const lot_row> stored,
                  std::vector<difference>& found) {
  const auto differs = [&](const lot_row& due, const economy::paid_lot* is) {
    found.push_back({lot_fault(due, is), log.is_whole(), due,
                     lot_row{due.key, is != nullptr ? *is : economy::paid_lot{}}});
  };
  for (const auto& [key, lot] : stored) {
    const auto* due = economy::find(log.lots(), key);
    if (due == nullptr || *due != lot) differs({key, due != nullptr ? *due : economy::paid_lot{}}, &lot);
  }
  for (const auto& [key, lot] : log.lots()) {
    if (!std::ranges::binary_search(stored, key, {}, &lot_row::key)) differs({key, lot}, nullptr);
  }
}

/// Empty if the row is absent, damaged or of another type.
template <class Mark>
Mark mark_in(const mark_row& row) try {
  return row.id.kind == Mark::kind ? std::get<Mark>(row.decoded()) : Mark{};
} catch (const codec::decode_error&) {
  return {};
}

}  // namespace

std::vector<difference> compare(const account_replay& log, const account_tables& stored) {
  std::vector<difference> found;
  compare_balances(log, stored, found);
  if (log.knows_marks()) compare_marks(log, stored.marks, found);
  compare_lots(log, stored.lots, found);
  return found;
}

bool lowers(std::span<const difference> of_one_account) {
  bool owes_more = false;
  bool has_lost_its_marks = false;
  for (const auto& each : of_one_account) {
    if (!each.can_be_mended) continue;
    const auto* balance = std::get_if<balance_row>(&each.due);
    if (balance != nullptr && balance->units < std::get<balance_row>(each.found).units) return true;
    const auto* due = std::get_if<mark_row>(&each.due);
    if (due == nullptr) continue;
    const auto& found = std::get<mark_row>(each.found);
    if (mark_in<marks::on_hold>(*due).units < mark_in<marks::on_hold>(found).units) return true;
    if (mark_in<marks::debt>(*due).owed > mark_in<marks::debt>(found).owed) owes_more = true;
    // Every debtor has this one, and no transaction deletes it.
    if (due->id == economy::id_of<marks::refunds>() && found.value.empty()) has_lost_its_marks = true;
  }
  return owes_more && !has_lost_its_marks;
}

void write_due(store& db, std::span<const difference> differences) {
  change_set due;
  for (const auto& each : differences) {
    if (!each.can_be_mended) continue;
    if (const auto* balance = std::get_if<balance_row>(&each.due)) due.put(*balance);
    if (const auto* edit = std::get_if<unsaved_edit>(&each.due)) due.others.emplace_back(*edit);
    if (const auto* mark = std::get_if<mark_row>(&each.due))
      mark->value.empty() ? due.erase(*mark) : due.put(*mark);
    if (const auto* row = std::get_if<lot_row>(&each.due))
      row->lot.units == 0 ? due.erase(*row) : due.put(*row);
  }
  db.write(due);
}

void save_carried(store& db, const account_replay& log) {
  const auto unsaved = db.read(query::survey{std::array{&log.account()}}).heads.at(0).unsaved;
  if (unsaved.empty()) return;
  const auto balances = readable(unsaved);
  if (!balances) {
    throw error{
        of_account(log.account(),
                   "has a last row whose `unsaved` can't be read, so `balances` may be behind: put it "
                   "back, or set `balances` right and `unsaved` to NULL")};
  }
  change_set saved{.others = {unsaved_edit{last_row_of(log), ""}}};
  for (const auto& [asset, units] : *balances) saved.put(balance_row{log.account(), asset, units});
  db.write(saved);
}

template <class Row>
Row* account_scan::peek(cursor<Row>& rows) {
  if (rows.next == rows.page.size() && rows.has_more_pages) {
    rows.page = db_.read(query::scan<Row>{rows.after, page_rows_, end_});
    rows.next = 0;
    rows.has_more_pages = rows.page.size() == page_rows_;
    if (rows.has_more_pages) rows.after = rows.page.back();
  }
  return rows.next < rows.page.size() ? &rows.page[rows.next] : nullptr;
}

std::optional<std::string> account_scan::next_account() {
  std::optional<std::string> first;
  const auto note = [&](const auto* row) {
    if (row != nullptr && (!first || owner_of(*row) < *first)) first = owner_of(*row);
  };
  note(peek(balances_));
  note(peek(marks_));
  note(peek(lots_));
  return first;
}

account_tables account_scan::take(const std::string& account) {
  account_tables taken;
  const auto take_from = [&](auto& rows, auto& into) {
    for (auto* row = peek(rows); row != nullptr && owner_of(*row) == account; row = peek(rows)) {
      into.push_back(std::move(*row));
      ++rows.next;
    }
  };
  take_from(balances_, taken.balances);
  take_from(marks_, taken.marks);
  take_from(lots_, taken.lots);
  return taken;
}

}  // namespace bursar::books
