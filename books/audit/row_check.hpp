// The check of `item_state` or `open_holds`, of which an account may have more rows than memory holds.
//
// Each entry says how it leaves some rows, and names the claim that the next entry to change each will make.
// While that claim is absent, the row must be as the entry left it. A scan of the table then finds the rows
// that no entry wrote. An archived step has no claim, and its item's checkpoint stands in for it.
//
// A `Table` has the types `row` and `key`, and the functions of `item_table`.
#pragma once

#include "books/audit/findings.hpp"
#include "books/store.hpp"

namespace bursar::books {

/// What an entry says of one row.
template <class Table>
struct due_row {
  /// Empty for no row.
  std::optional<typename Table::row> row{};
  /// Empty if nothing can follow.
  std::string next_claim{};
  /// The entries that a repair would have to trust. The first is the one to name.
  std::vector<codec::position> witnesses{};
};

template <class Table>
struct wrong_row {
  typename Table::key key;
  due_row<Table> due;
  std::optional<typename Table::row> found;
  std::string fault;

  [[nodiscard]] std::string mismatch() const { return of_account(due.witnesses.front().account, fault); }
};

/// `item_state`, for a `row_check`. Its key gives an item one owner, and the claims give it one past.
struct item_table {
  using row = item_row;
  using key = std::string;

  static key key_of(const row& each) { return each.last.item.id; }

  /// Keeps, for each row, the last word.
  static void add_due(const economy::entry&, std::map<key, due_row<item_table>>&);
  static economy::fault fault_of(const due_row<item_table>&, const std::optional<row>& found);
  static std::vector<wrong_row<item_table>> strays_among(store&, std::span<const row>);
  /// Drops the rows of which an archived entry has the last word.
  static void drop_archived(store&, std::vector<wrong_row<item_table>>&);

  static due_row<item_table> as_due(row);
};

/// `open_holds`, for a `row_check`. What they add up to is in marks, which are checked with the others.
struct hold_table {
  using row = hold_row;
  using key = codec::position;

  static key key_of(const row& each) { return each.at; }

  static void add_due(const economy::entry&, std::map<key, due_row<hold_table>>&);
  static economy::fault fault_of(const due_row<hold_table>&, const std::optional<row>& found);
  static std::vector<wrong_row<hold_table>> strays_among(store&, std::span<const row>);
  /// A hold's entry is archived no later than its end.
  static void drop_archived(store& /*db*/, std::vector<wrong_row<hold_table>>& /*rows*/) {}
};

/// Drops the rows of which a later entry has the last word.
template <class Table>
void drop_superseded(store& db, std::vector<wrong_row<Table>>& rows) {
  std::vector<std::string> names;
  for (const auto& each : rows) {
    if (!each.due.next_claim.empty()) names.push_back(codec::digest(each.due.next_claim));
  }
  const auto made = stored_claims(db, names);
  std::erase_if(rows, [&](const auto& each) { return made.contains(codec::digest(each.due.next_claim)); });
  Table::drop_archived(db, rows);
}

template <class Table>
class row_check {
 public:
  using wrong_rows = std::vector<wrong_row<Table>>;

  void add(const economy::entry& entry) { Table::add_due(entry, added_); }
  void add(const typename Table::key& key, due_row<Table> due) { added_[key] = std::move(due); }

  /// So many that they should be checked before more are added.
  [[nodiscard]] bool is_full() const { return added_.size() >= page_rows; }

  /// Checks what the entries since the last call say, in their snapshot.
  wrong_rows check_added(store& db) {
    auto added = std::exchange(added_, {});
    std::vector<typename Table::key> keys;
    keys.reserve(added.size());
    for (const auto& [key, due] : added) keys.push_back(key);
    std::map<typename Table::key, std::optional<typename Table::row>> stored;
    for (const auto& row : db.read(query::by_key<typename Table::row>{keys}))
      stored[Table::key_of(row)] = row;
    wrong_rows wrong;
    for (auto& [key, due] : added) {
      auto& found = stored[key];
      if (auto fault = Table::fault_of(due, found))
        wrong.push_back({key, std::move(due), std::move(found), std::move(*fault)});
    }
    drop_superseded(db, wrong);
    return wrong;
  }

  /// Once the claims have been checked: checks the table's next page. Empty when there is none.
  std::optional<wrong_rows> check_next_stored(store& db) {
    const auto page = db.read(query::scan<typename Table::row>{scanned_to_, page_rows});
    if (page.empty()) return std::nullopt;
    scanned_to_ = page.back();
    return Table::strays_among(db, page);
  }

 private:
  static constexpr std::size_t page_rows = 2048;

  std::map<typename Table::key, due_row<Table>> added_;
  typename Table::row scanned_to_{};
};

}  // namespace bursar::books
