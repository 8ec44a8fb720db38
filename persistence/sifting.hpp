#pragma once

#include "persistence/store/row_pages.hpp"

namespace bursar::persistence {

/// From a time, up to but without another.
struct report_period {
  timestamp from = timestamp::min();
  timestamp to = timestamp::max();

  [[nodiscard]] bool contains(timestamp time) const { return from <= time && time < to; }
};

/// Goes through `transactions` in the order of its key, and has the server leave out what a sieve doesn't
/// pass. No statement reads more than a stride of rows, however few of them pass.
class sifting {
 public:
  explicit sifting(row_sieve sieve) : sieve_(std::move(sieve)) {}

  /// Inside a unit of work: the next page, which may be empty.
  std::vector<codec::row> next_rows(store&);

  [[nodiscard]] bool is_done() const { return is_done_; }
  /// No later page has a row up to here.
  [[nodiscard]] const codec::position& place() const { return after_; }
  /// In whole strides.
  [[nodiscard]] std::int64_t rows_passed() const { return rows_passed_; }

 private:
  row_sieve sieve_;
  row_pager pager_{1024};
  codec::position after_;
  bool is_in_a_stride_ = false;
  /// Empty for the last stride.
  std::optional<codec::position> stride_end_;
  std::int64_t rows_passed_ = 0;
  bool is_done_ = false;
};

/// Throws `error` if the row can't be read, since no report without it would be true.
economy::entry decode_for_report(const codec::row&);

}  // namespace bursar::persistence
