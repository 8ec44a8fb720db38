#include "books/audit/accept.hpp"

#include "books/audit/repair.hpp"
#include "codec/json.hpp"
#include "economy/request/limits.hpp"
#include "persistence/catalogs.hpp"
#include "persistence/database.hpp"
#include "persistence/outbox/rows.hpp"
#include "persistence/totals/recount.hpp"

namespace bursar::books {
namespace {

request adjust_for(const acceptance& asked, amounts changes) {
  return {.account = asked.account,
          .op = adjust{std::move(changes)},
          .reason = asked.reason,
          .operator_name = asked.operator_name};
}

void check_acceptance(const acceptance& asked) {
  auto sample = adjust_for(asked, {{"gold", 1}});
  sample.key = "key";
  if (const auto fault = codec::request_fault(sample)) throw settings_error{*fault};
}

/// What `stock` counts and no row shows, which the lost rows may have sold.
std::vector<economy::record> unrecorded_sales(store& db) {
  std::vector<economy::record> sales;
  for (const auto& [offer, stored, sold] : count_all_sales(db).check(db)) {
    if (stored && *stored > sold)
      sales.emplace_back(economy::sale_record{offer, wrapping_difference(*stored, sold)});
  }
  return sales;
}

/// Makes the account's balances count its items, since no `adjust` could afterwards. An item that a lost last
/// row brought is put down to the `next` row, which accepts it.
void count_items(store& db, const codec::position& next, const economy::catalog& terms) {
  constexpr std::int64_t page_rows = 1024;
  amounts counts;
  change_set counted;
  for (const auto& row : db.read(query::by_owner<balance_row>{std::array{&next.account}})) {
    if (row.units >= 0 && terms.is_unique(row.asset)) counts[row.asset] = 0;
  }
  economy::item_page wanted{.account = next.account, .asset = "", .count = page_rows};
  for (auto page = db.read(query::item_page{wanted}); !page.empty();
       page = db.read(query::item_page{wanted})) {
    wanted.after_slot = page.back().last.slot;
    for (auto& row : page) {
      ++counts[row.last.item.asset];
      if (std::exchange(row.at, next).sequence > next.sequence) counted.put(row);
    }
  }
  for (const auto& [asset, count] : counts) counted.put(balance_row{next.account, asset, count});
  db.write(counted);
}

/// What takes the rows' lots to the table's. The report counts it as spent, and what else the balances change
/// by as units that cost nothing.
std::vector<economy::paid_record> accepted_lots(const account_replay& log,
                                                std::span<const difference> differences, amounts changes) {
  auto by_asset = log.unrecorded_lots();
  for (const auto& [asset, listed] : by_asset) {
    for (const auto& each : listed) changes[asset] = wrapping_difference(changes[asset], each.units);
  }
  for (const auto& each : differences) {
    const auto* found = std::get_if<lot_row>(&each.found);
    if (found == nullptr) continue;
    const auto& [key, lot] = *found;
    if (!economy::is_in_range(lot) || (lot.units == 0 && lot.slot != 0) || key.slot == economy::loose_slot)
      throw error{of_account(key.account, each.fault + "; no lot can be so: delete its row first")};
    const auto& due = std::get<lot_row>(each.due).lot;
    const auto add = [&](const economy::lot_key& at, const economy::paid_lot& part, amount sign) {
      if (part.units == 0) return;
      const auto left = sign > 0 ? part : economy::paid_lot{at.slot, 0, 0, part.currency, part.store};
      by_asset[at.asset].push_back(
          {economy::lot_flow::spent, sign * part.units, sign * part.money, left, at.hold});
      if (at.hold == 0) changes[at.asset] = wrapping_difference(changes[at.asset], sign * part.units);
    };
    add(found->key, due, -1);
    add(found->key, lot, 1);
  }
  std::vector<economy::paid_record> records;
  for (auto& [asset, listed] : by_asset) {
    if (const auto rest = changes[asset]; rest != 0)
      listed.push_back({economy::lot_flow::spent, std::clamp(rest, -max_amount, max_amount)});
    records.push_back({asset, std::move(listed)});
  }
  return records;
}

/// The archive's rows can't be replayed, so damage to them is put right in the checkpoint itself.
void accept_checkpoint(store& db, const account_replay& log, change_set& changes) {
  if (log.archived().sequence == 0) return;
  if (log.archived() != log.start().end) throw error{"an archiver has been at the account: run this again"};
  auto stored = read_archived(db, economy::checkpoint::kind, {log.account()})[log.account()];
  auto next = readable_archived<economy::checkpoint>(stored);
  // The totals would then count twice what the account had at its archive's end.
  if (!next)
    throw error{
        of_account(log.account(), "its checkpoint is lost: run `bursar audit --repair --archive DIR`")};
  log.take_kept_rows_as_found(*next);
  put_archived(changes, log.account(), *next, stored.parts);
}

/// The next entry, which takes the rows to where the tables are.
economy::entry accepting_entry(const acceptance& asked, const account_replay& log,
                               std::span<const difference> differences, std::vector<economy::record> sales) {
  const auto& state = log.state();
  economy::entry made;
  made.account = asked.account;
  made.sequence = wrapping_sum(state.head.sequence, 1);
  made.transaction = economy::format_transaction_id(economy::nonce{system_random()}, {&made.sequence, 1});
  made.version = wrapping_sum(state.version, 1);
  auto& records = made.records.emplace(std::move(sales));
  amounts changes;
  amounts sums;
  for (const auto& [asset, last] : state.balances) sums[asset] = log.sum_of(asset);
  for (const auto& each : differences) {
    if (const auto* mark = std::get_if<mark_row>(&each.found)) {
      records.emplace_back(economy::mark_record{
          mark->id, mark->value.empty() ? std::nullopt : std::optional{mark->decoded()}});
      continue;
    }
    if (!std::holds_alternative<balance_row>(each.found)) continue;
    const auto& balance = std::get<balance_row>(each.found);
    const auto change = changes[balance.asset] =
        wrapping_difference(balance.units, log.sum_of(balance.asset));
    if (change < -max_amount || change > max_amount || balance.units > max_amount) {
      throw error{of_account(asked.account, each.fault + ", which is more than a transaction can adjust")};
    }
    sums[balance.asset] = balance.units;
    made.lines.push_back({balance.asset, change, balance.units});
  }
  std::ranges::sort(made.lines, {}, &economy::ledger_line::asset);
  std::ranges::move(accepted_lots(log, differences, changes), std::back_inserter(records));
  made.remarks.accepted = economy::without_zeros(std::move(sums));
  made.request = std::make_shared<const request>(adjust_for(asked, std::move(changes)));
  return made;
}

economy::entry put_on_record(store& db, const acceptance& asked, timestamp now, bool with_event) {
  account_replay log{asked.account};
  old_records old;
  std::vector<economy::record> sales;
  {
    // Most of the rows are read before the account is locked.
    const unit_of_work transaction{db, isolation::patient_snapshot};
    require_right_clock(db, now);
    log = account_replay::from_checkpoint(db, asked.account);
    log.catch_up(db, old);
    if (log.has_lost_rows()) sales = unrecorded_sales(db);
  }
  economy::entry made;
  try_while_racing([&] {
    const unit_of_work transaction{db, isolation::latest};
    const auto version = read_standing(db).version();
    // The count needs the lock, and changes balances that the entry must then account for.
    save_recent(db, lock_and_compare(db, {&log, 1}, old).at(0).stored.row);
    count_items(db, {asked.account, wrapping_sum(log.state().head.sequence, 1)},
                read_catalog_version(db, version).value_or(economy::catalog{}));
    const auto differences = lock_and_compare(db, {&log, 1}, old).at(0).differences;
    if (log.state().head.sequence == 0 && differences.empty())
      throw error{of_account(asked.account, "has no transactions")};
    made = accepting_entry(asked, log, differences, sales);
    made.time = std::max(now, log.state().time);
    made.catalog_version = version;
    const auto row = codec::encode(made);
    change_set changes{.rows = {row}};
    changes.put(account_row{made.account,
                            {made.sequence, economy::nonce_of(made.transaction)},
                            made.version,
                            made.time,
                            {},
                            {},
                            log.archived()});
    accept_checkpoint(db, log, changes);
    db.write(changes);
    if (with_event) db.apply(change::insert_outbox{to_outbox(std::array{&row}, {})});
    db.make_durable();
  });
  return made;
}

}  // namespace

economy::entry accept_damage(const store_factory& connect, const acceptance& asked, timestamp now,
                             bool with_event) {
  check_acceptance(asked);
  auto made = put_on_record(*connect(), asked, now, with_event);
  // The totals still have the rows that were lost, which the new entry stands for.
  recount_totals(connect);
  return made;
}

}  // namespace bursar::books
