#include "books/audit/repair.hpp"

#include <fmt/format.h>

#include "persistence/totals/recount.hpp"

namespace bursar::books {
namespace {

void lock_out_other_repairs(store& db) {
  db.read(query::lock_lease{"repair"});
}

void stamp(store& db) {
  db.apply(change::put_repair{random_id<repair_stamp>(system_random)});
}

/// False if the work lost a race, or waited too long for a lock.
bool gets_through(const auto& work) try {
  work();
  return true;
} catch (const store_error& cause) {
  if (!is_a_race(cause) && cause.kind() != failure::lock_wait_timeout) throw;
  return false;
}

std::vector<lot_row> lots_of(store& db, const std::string& account) {
  constexpr std::size_t page_rows = 4096;
  std::vector<lot_row> all;
  for (bool has_more = true; has_more;) {
    auto page = db.read(
        query::scan<lot_row>{all.empty() ? lot_row{{account, ""}} : all.back(), page_rows, account + '\0'});
    has_more = page.size() == page_rows;
    std::ranges::move(page, std::back_inserter(all));
  }
  return all;
}

constexpr const char* needs_consent =
    "; left as it is, since a repair would lower what the account holds: restore any rows that it has lost, "
    "or consent with --yes";

/// The account that mending it takes an item from, or else one that it bears on.
std::pair<std::string, bool> loser_of(const wrong_row<item_table>& row) {
  const auto is_owned = [](const std::optional<item_row>& each) {
    return each && each->last.place != economy::item_place::destroyed;
  };
  if (!is_owned(row.found)) return {row.due.witnesses.front().account, false};
  const auto& owner = row.found.value().at.account;
  return {owner, !is_owned(row.due.row) || row.due.row.value().at.account != owner};
}

std::pair<std::string, bool> loser_of(const wrong_row<hold_table>& row) {
  return {row.key.account, false};
}

}  // namespace

bool repair::spares(const std::string& account, bool would_lose) {
  if (would_lose && consent_ == lowering::barred) spared_.insert(account);
  return spared_.contains(account);
}

void repair::lock_out_archivers(store& db) const {
  db.read(query::lock_lease{archive_lease});
  if (read_archive_summary(db).commits != archive_commits_)
    throw error{"an archiver has run beside the repair: run the repair again once it has ended"};
}

std::vector<comparison> lock_and_compare(store& db, std::span<account_replay> logs, old_records& old) {
  lock_out_other_repairs(db);
  std::vector<const std::string*> accounts;
  change::lock_accounts locks;
  for (const auto& log : logs) {
    accounts.push_back(&log.account());
    locks.accounts.insert(log.account());
  }
  db.apply(std::move(locks));
  account_rows rows{db, accounts};

  std::map<std::string, account_tables> stored;
  for (auto& row : db.read(query::by_owner<balance_row>{accounts})) {
    // As a load takes it.
    if (row.units >= 0) stored[row.account].balances.push_back(std::move(row));
  }
  for (auto& row : db.read(query::by_owner<mark_row>{accounts}))
    stored[row.account].marks.push_back(std::move(row));
  std::vector<comparison> found;
  for (auto& log : logs) {
    if (!log.catch_up(db, old)) {
      throw error{of_account(log.account(), "has lost rows since they were read; run the command again")};
    }
    auto& tables = stored[log.account()];
    std::ranges::sort(tables.balances, {}, &balance_row::asset);
    std::ranges::sort(tables.marks, {}, &mark_row::id);
    tables.row = rows.of(log.account());
    tables.lots = lots_of(db, log.account());
    auto differences = compare(log, tables);
    found.push_back({std::move(tables), std::move(differences)});
  }
  return found;
}

void repair::mend(std::span<account_replay> logs) {
  if (logs.empty()) return;
  const auto db = connect_();
  if (gets_through([&] { try_to_mend(*db, logs); })) return;
  for (auto& log : logs) {
    const auto mend_alone = [&] { try_to_mend(*db, std::span{&log, 1}); };
    if (gets_through([&] { try_while_racing(mend_alone); })) continue;
    found_.add(
        of_account(log.account(), "differs from its rows, and is locked or too busy to be mended now"));
  }
}

void repair::try_to_mend(store& db, std::span<account_replay> logs) {
  const unit_of_work transaction{db, isolation::latest};
  auto compared = lock_and_compare(db, logs, old_);
  change_set due;
  for (auto& [stored, differences] : compared) {
    const bool is_spared = spares(stored.row.account, lowers(differences));
    for (auto& each : differences) {
      if (is_spared && std::exchange(each.can_be_mended, false)) each.fault += needs_consent;
    }
    add_due(due, stored, differences);
  }
  db.write(due);
  db.make_durable();
  for (const auto& [stored, differences] : compared) {
    for (const auto& each : differences) {
      const auto mismatch = of_account(stored.row.account, each.fault);
      each.can_be_mended ? found_.add_mended(mismatch) : found_.add(mismatch);
    }
  }
}

void repair::mend(std::span<const wrong_claim> claims) {
  std::vector<wrong_claim> mendable;
  for (const auto& each : claims) {
    // The claim of a row that is lost keeps its receipt from paying again.
    const bool is_left = each.found && spares(each.found->account, !each.due);
    is_left ? found_.add(each.mismatch + needs_consent) : mendable.push_back(each);
  }
  if (mendable.empty()) return;
  const auto db = connect_();
  try_while_racing([&] { try_to_mend(*db, mendable); });
}

void repair::mend(const imported_key_check::missing_keys& missing) {
  const auto db = connect_();
  change_set due;
  for (const auto& row : missing.rows) due.put(row);
  try_while_racing([&] {
    const unit_of_work transaction{*db, isolation::latest};
    db->write(due);
    db->make_durable();
  });
  found_.add_mended(missing.mismatch);
}

void repair::try_to_mend(store& db, std::span<const wrong_claim> claims) {
  const unit_of_work transaction{db, isolation::latest};
  lock_out_other_repairs(db);
  lock_out_archivers(db);
  std::vector<std::string> names;
  for (const auto& claim : claims) names.push_back(claim.name);
  std::map<std::string, std::optional<codec::position>> stored;
  for (auto& row : db.read(query::by_key<claim_row>{names})) stored[row.name] = std::move(row.made_by);

  change_set deleted;
  change_set inserted;
  for (const auto& claim : claims) {
    if (stored[claim.name] != claim.found) continue;
    if (claim.found) deleted.erase(claim_row{claim.name});
    if (claim.due) inserted.put(claim_row{claim.name, *claim.due});
  }
  db.write(deleted);
  db.write(inserted);
  db.make_durable();
  for (const auto& claim : claims) {
    const auto& before = stored[claim.name];
    before == claim.found || before == claim.due ? found_.add_mended(claim.mismatch)
                                                 : found_.add(claim.mismatch);
  }
}

template <class Table>
void repair::mend(std::span<const wrong_row<Table>> wrong) {
  std::vector<wrong_row<Table>> mendable;
  for (const auto& each : wrong) {
    const auto [account, would_lose] = loser_of(each);
    spares(account, would_lose) ? found_.add(each.mismatch() + needs_consent) : mendable.push_back(each);
  }
  const std::span<const wrong_row<Table>> rows = mendable;
  if (rows.empty()) return;
  const auto db = connect_();
  // Each has up to two accounts to lock.
  for (std::size_t first = 0, count = max_accounts / 2; first < rows.size(); first += count) {
    const auto some = rows.subspan(first, std::min(count, rows.size() - first));
    const auto mend_some = [&] { try_to_mend(*db, some); };
    if (gets_through([&] { try_while_racing(mend_some); })) continue;
    for (const auto& each : some)
      found_.add(each.mismatch() + "; an account is locked or too busy to mend it now");
  }
}

template <class Table>
void repair::try_to_mend(store& db, std::span<const wrong_row<Table>> rows) {
  const unit_of_work transaction{db, isolation::latest};
  lock_out_other_repairs(db);
  lock_out_archivers(db);
  change::lock_accounts locks;
  for (const auto& each : rows) {
    for (const auto& witness : each.due.witnesses) locks.accounts.insert(witness.account);
  }
  db.apply(std::move(locks));
  std::vector<wrong_row<Table>> current{rows.begin(), rows.end()};
  drop_superseded(db, current);

  change_set deleted;
  change_set inserted;
  for (const auto& each : current) {
    deleted.erase(table<typename Table::row>::at(each.key));
    if (each.due.row) inserted.put(*each.due.row);
  }
  db.write(deleted);
  db.write(inserted);
  db.make_durable();
  for (const auto& each : current) found_.add_mended(each.mismatch());
}

template void repair::mend(std::span<const wrong_row<item_table>>);
template void repair::mend(std::span<const wrong_row<hold_table>>);

void repair::mend_stock(bool rows_are_lost) {
  const auto db = connect_();
  repair_stamp counted_after{};
  std::vector<wrong_stock> wrong;
  {
    const unit_of_work transaction{*db, isolation::patient_snapshot};
    counted_after = db->read(query::survey{}).repair;
    auto counted = count_all_sales(*db);
    counted.is_partial = rows_are_lost || !spared_.empty();
    wrong = counted.check(*db);
  }
  // Each later sale has added to the count and to the ledger alike, so the difference still holds.
  stock_counts missed;
  for (const auto& each : wrong) missed[each.offer] = wrapping_difference(each.sold, each.stored.value_or(0));
  const unit_of_work transaction{*db, isolation::latest};
  lock_out_other_repairs(*db);
  if (db->read(query::survey{}).repair != counted_after)
    return found_.add("stock: another repair ran meanwhile; run this one again");
  db->apply(change::add_stock{missed});
  stamp(*db);
  db->make_durable();
  for (const auto& each : wrong) found_.add_mended(each.mismatch());
}

void repair::mend_totals(const economy::fault& mismatch) {
  // They may be all that still shows what a spared account has lost.
  const bool is_mended = spared_.empty() && recount_totals(connect_);
  if (!mismatch) return;
  if (is_mended) return found_.add_mended(*mismatch);
  found_.add(spared_.empty() ? "totals: another process is counting them" : *mismatch);
}

void repair::finish() {
  const auto db = connect_();
  const unit_of_work transaction{*db, isolation::latest};
  lock_out_other_repairs(*db);
  // Also if nothing was mended: an earlier repair may have been cut short, or someone may have done it in
  // SQL.
  stamp(*db);
  db->apply(change::put_audit{found_.left()});
  db->make_durable();
}

}  // namespace bursar::books
