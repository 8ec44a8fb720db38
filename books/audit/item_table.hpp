#pragma once

#include "books/audit/row_check.hpp"

namespace bursar::books {

/// `item_state`, for a `row_check`. Its key gives an item one owner, and the claims give it one past.
struct item_table {
  using row = item_row;
  using key = std::string;

  static key key_of(const row& each) { return each.last.item.id; }

  /// Keeps, for each row, the last word.
  static void add_due(const economy::entry&, std::map<key, due_row<item_table>>&);
  static economy::fault fault_of(const due_row<item_table>&, const std::optional<row>& found);
  static std::vector<wrong_row<item_table>> strays_among(store&, std::span<const row>);
};

}  // namespace bursar::books
