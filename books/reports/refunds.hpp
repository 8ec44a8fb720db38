#pragma once

#include "books/archive/reading.hpp"

namespace bursar::books {

/// One account's side of one refund or chargeback.
struct refund_line {
  timestamp time{};
  std::string account;
  std::string transaction;
  std::string of;
  /// For a refund of some of the original's units: how many, and how many still stand.
  amount quantity = 0;
  amount units_left = 0;
  /// The original's.
  std::string source{};
  /// The part of the original's that was for those units. The parts of all its refunds add up to it.
  std::optional<bursar::payment> payment{};
  amounts changes{};
  amounts shortfall{};
  /// What the account came to owe of the shortfall.
  amounts owed{};
  /// Where the entry itself tells the money: that of a chargeback, or of a refund after one.
  std::optional<amount> money{};
  /// After a merge, it isn't `account`.
  std::string account_of_original{};
};

/// A period's refunds, in the order of their accounts and then oldest first. It takes no lock.
class refund_report {
 public:
  /// The folder may be null, and must otherwise outlive it.
  explicit refund_report(report_period period, const archive_folder* folder = nullptr)
      : period_(period), folder_(folder), rows_({period.from, period.to, {"refund", "chargeback"}}) {}

  /// The next lines, which may be none. Each call has a snapshot of its own, so the caller may take its time
  /// between them. Throws `error`, also if it lacks the archive.
  std::vector<refund_line> next(store&);

  [[nodiscard]] bool is_done() const { return rows_.is_done() && waiting_.empty(); }
  [[nodiscard]] std::int64_t rows_passed() const { return rows_.rows_passed(); }

 private:
  void read_archive(store&);
  void read_page(store&);

  report_period period_;
  const archive_folder* folder_;
  sifting rows_;
  /// In the files of the period, once they have been read.
  std::optional<std::int64_t> archived_rows_;
  /// The lines that are read and not yet given: the archive's, and those of a page.
  std::map<codec::position, refund_line> waiting_;
};

}  // namespace bursar::books
