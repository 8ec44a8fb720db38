#include "books/audit/account_tables.hpp"

#include <fmt/format.h>

#include "codec/recent_balances.hpp"
#include "persistence/jobs/write_behind.hpp"
#include "persistence/randomness.hpp"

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

std::optional<codec::recent_balances> recent_in(const account_row& row) {
  try {
    return codec::decode_recent(row.recent_balances);
  } catch (const codec::decode_error&) {
    return std::nullopt;
  }
}

std::optional<codec::recent_made> made_in(const account_row& row) {
  try {
    return codec::decode_recent_made(row.recent_made);
  } catch (const codec::decode_error&) {
    return std::nullopt;
  }
}

std::vector<mark_row> recent_marks(const account_row& row) {
  std::vector<mark_row> marks;
  for (const auto& [asset, count] : made_in(row).value_or(codec::recent_made{}))
    marks.push_back(to_mark_row(row.account, asset, count));
  return marks;
}

/// As a load takes them, in order.
std::vector<mark_row> all_marks(const account_tables& stored) {
  std::vector<mark_row> all;
  std::ranges::set_union(recent_marks(stored.row), stored.marks, std::back_inserter(all), {}, &mark_row::id,
                         &mark_row::id);
  return all;
}

/// Moves them from the row to `account_state`.
void save_marks(account_row& row, change_set& saved) {
  for (auto& each : recent_marks(row)) saved.put(std::move(each));
  row.recent_made.clear();
}

economy::fault head_fault(const account_replay& log, const account_row& stored) {
  const auto& due = log.state();
  if (stored.head.sequence != due.head.sequence) {
    return fmt::format("is at row {} in `accounts`, but its transactions end at row {}", stored.head.sequence,
                       due.head.sequence);
  }
  if (stored.archived != log.archived())
    return "is archived otherwise in `accounts` than its checkpoint says";
  if (!recent_in(stored)) return "has `recent_balances` that can't be read";
  if (!made_in(stored)) return "has `recent_made` that can't be read";
  // Otherwise it is more likely the transaction that is wrong.
  if (!log.has_damage() && (stored.version != due.version || stored.time != due.time))
    return fmt::format("has another version or time in `accounts` than in row {}", due.head.sequence);
  return std::nullopt;
}

void compare_row(const account_replay& log, const account_row& stored, std::vector<difference>& found) {
  const auto& due = log.state();
  if (auto fault = head_fault(log, stored))
    found.push_back({std::move(*fault), log.is_whole(),
                     account_row{log.account(), due.head, due.version, due.time, {}, {}, log.archived()},
                     stored});
}

void compare_balances(const account_replay& log, const account_tables& stored,
                      std::vector<difference>& found) {
  const auto recent = recent_in(stored.row).value_or(codec::recent_balances{});
  amounts held{recent.begin(), recent.end()};
  for (const auto& row : stored.balances) held.emplace(row.asset, row.units);
  const auto check = [&](const std::string& asset, const amount* shown) {
    const auto sum = log.sum_of(asset);
    const auto units = shown != nullptr ? *shown : 0;
    if (units == sum) return;
    found.push_back({balance_fault(log, asset, shown), log.vouches_for(asset),
                     balance_row{log.account(), asset, sum}, balance_row{log.account(), asset, units}});
  };
  for (const auto& [asset, units] : held) check(asset, &units);
  for (const auto& [asset, last] : log.state().balances) {
    if (!held.contains(asset)) check(asset, nullptr);
  }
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
  compare_row(log, stored.row, found);
  compare_balances(log, stored, found);
  if (log.knows_marks()) compare_marks(log, all_marks(stored), found);
  compare_lots(log, stored.lots, found);
  return found;
}

bool lowers(std::span<const difference> of_one_account) {
  bool owes_more = false;
  bool has_lost_its_marks = false;
  for (const auto& each : of_one_account) {
    if (!each.can_be_mended) continue;
    const auto* row = std::get_if<account_row>(&each.due);
    if (row != nullptr && row->head.sequence < std::get<account_row>(each.found).head.sequence) return true;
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

void add_due(change_set& due, const account_tables& stored, std::span<const difference> of_one_account) {
  if (std::ranges::none_of(of_one_account, &difference::can_be_mended)) return;
  auto next = stored.row;
  auto recent = recent_in(next).value_or(codec::recent_balances{});
  // First, so that what is due replaces them.
  save_marks(next, due);
  for (const auto& each : of_one_account) {
    if (!each.can_be_mended) continue;
    if (const auto* row = std::get_if<account_row>(&each.due)) next = *row;
    if (const auto* balance = std::get_if<balance_row>(&each.due)) {
      const bool is_saved =
          std::ranges::binary_search(stored.balances, balance->asset, {}, &balance_row::asset);
      is_saved && !recent.contains(balance->asset) ? due.put(*balance)
                                                   : void(recent[balance->asset] = balance->units);
    }
    if (const auto* mark = std::get_if<mark_row>(&each.due))
      mark->value.empty() ? due.erase(*mark) : due.put(*mark);
    if (const auto* row = std::get_if<lot_row>(&each.due))
      row->lot.units == 0 ? due.erase(*row) : due.put(*row);
  }
  next.recent_balances.clear();
  for (const auto& [asset, units] : recent) {
    next.recent_balances.size() < max_recent_bytes ? codec::set_recent(next.recent_balances, asset, units)
                                                   : due.put(balance_row{next.account, asset, units});
  }
  next.head.nonce = economy::nonce{next.head.sequence != 0 ? system_random() : 0};
  due.put(std::move(next));
}

void save_recent(store& db, account_row row) {
  const auto balances = recent_in(row);
  if (!balances) {
    throw error{of_account(row.account,
                           "has `recent_balances` that can't be read, so `saved_balances` may be behind: put "
                           "them back, or set `saved_balances` right and `recent_balances` to ''")};
  }
  change_set saved;
  for (const auto& [asset, units] : *balances) saved.put(balance_row{row.account, asset, units});
  row.recent_balances.clear();
  save_marks(row, saved);
  saved.put(std::move(row));
  db.write(saved);
}

account_scan::account_scan(store& db, const std::string& first, account_bound end, std::size_t page_rows)
    : db_(db),
      end_(std::move(end)),
      page_rows_(page_rows),
      // A scan starts after its key, and here the account is the whole key.
      accounts_{{first}, db.read(query::by_owner<account_row>{std::array{&first}})},
      balances_{{first, "", 0}},
      marks_{{first, {}, ""}},
      lots_{{{first, ""}}} {}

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
  note(peek(accounts_));
  note(peek(balances_));
  note(peek(marks_));
  note(peek(lots_));
  return first;
}

account_tables account_scan::take(const std::string& account) {
  account_tables taken{{account}};
  const auto take_from = [&](auto& rows, auto& into) {
    for (auto* row = peek(rows); row != nullptr && owner_of(*row) == account; row = peek(rows)) {
      into.push_back(std::move(*row));
      ++rows.next;
    }
  };
  std::vector<account_row> own;
  take_from(accounts_, own);
  if (!own.empty()) taken.row = std::move(own.front());
  take_from(balances_, taken.balances);
  take_from(marks_, taken.marks);
  take_from(lots_, taken.lots);
  return taken;
}

}  // namespace bursar::books
