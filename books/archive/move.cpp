#include "books/archive/move.hpp"

#include <fmt/format.h>

#include "persistence/archive/shares.hpp"
#include "persistence/randomness.hpp"
#include "persistence/store/accounts.hpp"

namespace bursar::books {
namespace {

using economy::item_checkpoint;

/// Adds their checkpoints. Returns the destroyed items of which no account has a step left.
std::vector<std::string> add_item_steps(store& db, std::span<const item_checkpoint> steps,
                                        change_set& changes) {
  std::vector<std::string> ids;
  for (const auto& each : steps) ids.push_back(each.placed.last.item.id);
  auto stored = read_archived(db, item_checkpoint::kind, ids);
  std::map<std::string, item_checkpoint> items;
  for (const auto& [id, bytes] : stored) items[id] = decode_archived<item_checkpoint>(id, bytes);
  for (const auto& each : steps) {
    auto& item = items[each.placed.last.item.id];
    const auto count = item.steps + 1;
    if (count == 1 || item.placed.last.step < each.placed.last.step) item = each;
    item.steps = count;
  }
  std::vector<std::string> destroyed;
  for (const auto& [id, item] : items) {
    put_archived(changes, id, item, stored[id].parts);
    const auto& last = item.placed.last;
    if (last.place == economy::item_place::destroyed && item.steps == last.step && !item.is_kept)
      destroyed.push_back(id);
  }
  return destroyed;
}

/// Under the accounts' locks, since a refund may have brought one back until then.
void drop_for_good(store& db, const std::vector<std::string>& destroyed, change_set& changes) {
  const auto stored = read_archived(db, item_checkpoint::kind, destroyed);
  for (auto& row : db.read(query::by_key<item_row>{destroyed})) {
    const auto id = row.last.item.id;
    if (row != decode_archived<item_checkpoint>(id, stored.at(id)).placed) continue;
    erase_archived<item_checkpoint>(changes, id, stored.at(id).parts);
    changes.erase(std::move(row));
  }
}

[[noreturn]] void reject_move(const account_move& asked) {
  throw error{fmt::format("account {} has changed since its rows were read: run this again",
                          economy::in_quotes(asked.account))};
}

}  // namespace

void carry_out(store& db, const archive_move& move, economy::archive_summary& summary) {
  std::vector<codec::position> last_rows;
  std::vector<const std::string*> accounts;
  change::lock_accounts locks;
  for (const auto& each : move.accounts) {
    last_rows.push_back({each.account, each.to.sequence});
    accounts.push_back(&each.account);
    locks.accounts.insert(each.account);
  }
  auto stamps = db.read(query::stamps{last_rows});
  change_set shared;
  const auto destroyed = add_item_steps(db, move.item_steps, shared);
  add_archived_sales(db, move.sales, shared);
  db.write_all(std::array{&move.changes, &std::as_const(shared)});

  // Last, so that players wait for little. A write that gets in first still finds its key's row, or waits for
  // it.
  db.apply(std::move(locks));
  account_rows stored{db, accounts};
  change_set moved;
  for (const auto& each : move.accounts) {
    auto row = stored.of(each.account);
    if (row.archived.sequence != each.from || row.head.sequence < each.to.sequence ||
        stamps[{each.account, each.to.sequence}].transaction != each.last_transaction)
      reject_move(each);
    row.archived = each.to;
    // It sends back each write that was decided without a look at the archived keys.
    row.head.nonce = economy::nonce{system_random()};
    moved.put(std::move(row));
    summary.sequences += each.to.sequence - each.from;
    summary.before = std::max(summary.before, each.to.before);
  }
  drop_for_good(db, destroyed, moved);
  db.write(moved);
}

}  // namespace bursar::books
