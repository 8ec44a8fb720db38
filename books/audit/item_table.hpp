#pragma once

#include "books/audit/row_check.hpp"

namespace bursar::books {

/// `item_state`, for a `row_check`. Its key gives an item one owner, and the claims give it one past.
struct item_table {
  using row = item_row;
  using key = std::string;

  static key key_of(const row& each) { return each.last.item.id; }
  static std::vector<row> read(store& db, std::span<const key> keys) { return db.read_items(keys).get(); }
  static std::vector<row> scan(store& db, const key& after, std::size_t rows) {
    return db.scan_items(after, rows);
  }
  static void put(store& db, store::list<row> rows) { db.put_items(rows); }
  static void erase(store& db, store::list<row> rows) { db.delete_items(rows); }

  /// Keeps, for each row, the last word.
  static void add_due(const economy::entry&, std::map<key, due_row<item_table>>&);
  static economy::fault fault_of(const due_row<item_table>&, const std::optional<row>& found);
  static std::vector<wrong_row<item_table>> strays_among(store&, std::span<const row>);
};

}  // namespace bursar::books
