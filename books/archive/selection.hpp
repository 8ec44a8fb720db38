// Which rows to archive: of each account, those up to the first that is too new or has an event to deliver.
#pragma once

#include <deque>

#include "books/archive/undelivered.hpp"

namespace bursar::books {

/// Goes through the accounts in order. It finds each one's last old row by a search, so it reads few others.
class archive_selection {
 public:
  archive_selection(timestamp before, std::size_t accounts_at_once)
      : before_(before), accounts_at_once_(accounts_at_once) {}

  /// Inside a snapshot: the next ranges, with about so many rows. It may find none, and not be done.
  std::vector<row_range> peek(store&, std::size_t max_rows, std::size_t max_accounts);
  /// The first account's last row that is selected.
  [[nodiscard]] economy::sequence_number last_of_first() const { return ranges_.front().last; }
  /// Passes the first account's rows up to this one.
  void pass(economy::sequence_number);

  [[nodiscard]] bool is_done() const { return is_at_end_ && ranges_.empty(); }
  /// Old enough, but behind an undelivered event.
  [[nodiscard]] std::int64_t rows_held_back() const { return rows_held_back_; }

 private:
  void select_next_accounts(store&);

  timestamp before_;
  std::size_t accounts_at_once_;
  undelivered_events undelivered_;
  std::string last_account_;
  bool is_at_end_ = false;
  std::deque<row_range> ranges_;
  std::int64_t rows_held_back_ = 0;
};

}  // namespace bursar::books
