#pragma once

#include "books/audit/row_check.hpp"

namespace bursar::books {

/// `open_holds`, for a `row_check`. What they add up to is in marks, which are checked with the others.
struct hold_table {
  using row = hold_row;
  using key = codec::position;

  static key key_of(const row& each) { return each.at; }

  static void add_due(const economy::entry&, std::map<key, due_row<hold_table>>&);
  static economy::fault fault_of(const due_row<hold_table>&, const std::optional<row>& found);
  static std::vector<wrong_row<hold_table>> strays_among(store&, std::span<const row>);
};

}  // namespace bursar::books
