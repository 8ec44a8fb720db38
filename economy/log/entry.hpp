// One account's side of one outcome. An entry is the whole change: every other table follows from the
// entries.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "economy/boxed.hpp"
#include "economy/log/records.hpp"

namespace bursar::economy {

struct ledger_line {
  std::string asset;
  amount change = 0;
  amount balance_after = 0;
  bool operator==(const ledger_line&) const = default;
};

struct refusal {
  error_code error = error_code::none;
  std::string message;
  refusal_details details;
  /// The request would have passed with `force`. It isn't stored.
  bool is_passed_by_force = false;
  bool operator==(const refusal&) const = default;
};

/// What the entry of a batch keeps. Its steps have the ledger lines, the versions and the events.
struct batch_summary {
  /// Each step's entry in its own account, in order. A condition has none, and its sequence is 0.
  std::vector<position> steps{};
  /// What they changed in the batch's account.
  std::vector<ledger_line> net{};
  std::vector<item> net_items{};
  amounts repaid{};
  bool operator==(const batch_summary&) const = default;
};

/// What there is to say of an outcome beside its ledger lines. For most there is nothing.
struct remarks {
  boxed<economy::refusal> refusal{};
  amounts discarded{};
  amounts shortfall{};
  /// Schema 1's form of a `sale_record`.
  amount stock_units = 0;
  boxed<batch_summary> batch{};
  /// For a step whose batch has its entry in another account.
  std::string batch_account{};
  /// An operator has accepted the damage to the earlier entries. These are all the balances after this one.
  boxed<amounts> accepted{};
  /// Nobody asked for it. It has no key, and is no step of the batch that it may precede.
  bool by_time = false;
  amounts converted{};
  std::vector<draw> draws{};
  /// With `draws`: the `dice_version` that rolled them.
  std::int64_t dice = 0;
  /// Only in rows of release 1.1: its time is from a clock that was set apart from the real one.
  bool rehearsed = false;
  /// For a refund of some units, and a chargeback: how many of the original's it undid, and how many still
  /// stand, wholly or in part.
  amount units_undone = 0;
  amount units_left = 0;
  /// The transaction's other accounts, if its request doesn't name them, each with its `shortfall`.
  std::map<std::string, amounts> sides{};
  /// With `draws`: the number of the key that they were rolled with, or 0 for the database's secret alone.
  std::int64_t draw_key = 0;
  /// For a claim: the store had refunded some of it, so the source's next link takes that back.
  bool follows_a_notice = false;
  bool operator==(const remarks&) const = default;
};

enum class entry_kind {
  /// It has ledger lines, if only an empty list, a version and an event. The others have none of these.
  applied,
  refusal,
  /// A batch's own entry, which holds its key and says where its steps are.
  batch,
};

struct entry {
  std::string account;
  sequence_number sequence = 0;
  std::string transaction;
  std::int64_t version = 0;
  timestamp time{};
  std::int64_t catalog_version = 0;
  /// Never null. For the other party of a transfer, its account is not this entry's.
  std::shared_ptr<const bursar::request> request;
  std::vector<ledger_line> lines;
  economy::remarks remarks;
  /// Empty for a row of schema 1, which has none stored.
  std::optional<std::vector<record>> records{};
  /// For a step: its batch's transaction.
  std::string batch{};
  /// Of the row that it was read from, if any.
  std::size_t stored_bytes = 0;

  [[nodiscard]] entry_kind kind() const {
    if (remarks.refusal) return entry_kind::refusal;
    return remarks.batch ? entry_kind::batch : entry_kind::applied;
  }
  [[nodiscard]] bool is_applied() const { return kind() == entry_kind::applied; }
  [[nodiscard]] bool is_of_schema_1() const { return !records; }

  /// Calls `visit` with each record of one type.
  template <class Record>
  void for_each(const auto& visit) const {
    if (!records) return;
    for (const auto& each : *records) {
      if (const auto* wanted = std::get_if<Record>(&each)) visit(*wanted);
    }
  }

  /// The number of its records of one type that pass a test.
  template <class Record>
  [[nodiscard]] amount count_if(const auto& passes) const {
    amount count = 0;
    for_each<Record>([&](const Record& each) { count += passes(each) ? 1 : 0; });
    return count;
  }

  /// Null if it has no record of that type.
  template <class Record>
  [[nodiscard]] const Record* last() const {
    const Record* found = nullptr;
    for_each<Record>([&](const Record& each) { found = &each; });
    return found;
  }

  /// Calls `visit` with the name of each claim that its records make.
  void for_each_claim(const auto& visit) const {
    for_each<claim_record>([&](const claim_record& claim) { visit(claim.name); });
    for_each<item_record>([&](const item_record& each) {
      if (each.place != item_place::passed_on) visit(step_claim(each.item.id, each.step));
    });
    for_each<hold_end_record>([&](const hold_end_record& end) {
      visit(hold_end_claim({account, end.opened}));
    });
  }

  /// Calls `visit` with each asset, and the change to what the account owns of it, on hold or not, less its
  /// debt.
  void for_each_gain(const auto& visit) const {
    amounts gains;
    for_each<hold_record>([&](const hold_record& opened) { gains = opened.assets; });
    for_each<hold_end_record>([&](const hold_end_record& end) {
      for (const auto& [asset, units] : end.assets) gains[asset] = -units;
    });
    for_each<debt_record>([&](const debt_record& each) { gains[each.asset] -= each.change(); });
    for (const auto& line : lines) {
      const auto beside = gains.extract(line.asset);
      visit(line.asset, beside ? line.change + beside.mapped() : line.change);
    }
    for (const auto& [asset, units] : gains) visit(asset, units);
  }

  /// The same for a side of a move, in parts that add up to what came from the other sides.
  void for_each_move(const auto& visit) const {
    for_each_gain(visit);
    for_each<overflow_record>([&](const overflow_record& each) {
      for (const auto& [asset, units] : each.changes) visit(asset, -units);
    });
  }

  /// Null unless it opens a hold.
  [[nodiscard]] const hold_record* opened_hold() const { return last<hold_record>(); }

  [[nodiscard]] amount items_made() const {
    return count_if<item_record>([](const item_record& each) { return each.step == 1; });
  }

  /// The row of `open_holds` that it adds.
  [[nodiscard]] std::optional<listed_hold> listing() const {
    const auto* opened = opened_hold();
    if (opened == nullptr) return std::nullopt;
    return listed_hold{{account, sequence}, opened->to, opened->until};
  }

  /// Calls `visit` with each row of `item_state` that it writes.
  void for_each_placed_item(const auto& visit) const {
    for_each<item_record>([&](item_record each) {
      each.item.change.reset();
      if (each.place != item_place::passed_on) visit(placed_item{{account, sequence}, std::move(each)});
    });
  }

  /// Calls `visit` with the key of each row of `paid_lots` that it changes, and the change.
  void for_each_lot_change(const auto& visit) const {
    for_each<paid_record>([&](const paid_record& lots) {
      for (const auto& each : lots.changes) {
        if (each.left.slot != loose_slot)
          visit(lot_key{account, lots.asset, each.hold, each.left.slot}, each);
      }
    });
  }

  [[nodiscard]] amounts repaid() const;
};

/// For the entry of the request's own account: the others that have one, in ascending order.
std::vector<std::string> other_sides(const entry&);

/// For a refund or a chargeback: the transaction that it undoes. Otherwise null.
const std::string* original_of(const entry&);

/// For such an entry: the account that has that transaction.
const std::string& account_of_original(const entry&);

/// Whether its transaction creates or destroys assets, and so has no other side.
bool changes_supply(const entry&);

/// The request's `unique_key` if this is the entry of its own account, or else empty. A refused claim has
/// none, so that it can be made again.
std::string unique_key(const entry&);

/// For a batch, without its steps.
result to_result(const entry&);
transaction to_transaction(const entry&);

/// What a transaction's id is made of, so that its rows can be found with no index.
struct transaction_id {
  economy::nonce nonce{};
  /// Its place in the request's account, then in each of `other_parties`.
  std::vector<sequence_number> sequences;
};

std::string format_transaction_id(nonce, std::span<const sequence_number>);

/// Empty unless Bursar could have made `text`.
std::optional<transaction_id> parse_transaction_id(std::string_view text);

/// Zero if `transaction` has none.
nonce nonce_of(std::string_view transaction);

/// The only transition of an account, for the draft, the commit and the audit alike. `State` is
/// `account_state` or `account_changes`.
template <class State>
void apply(State& state, const entry& next) {
  state.head = {next.sequence, nonce_of(next.transaction)};
  state.version = next.version;
  state.time = next.time;
  for (const auto& line : next.lines) state.set_balance(line.asset, line.balance_after);
  next.for_each<mark_record>([&](const mark_record& set) { state.set_mark(set.id, set.value); });
  next.for_each<item_record>([&](const item_record& changed) { state.set_item(changed); });
}

}  // namespace bursar::economy
