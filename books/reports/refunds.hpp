#pragma once

#include "books/store.hpp"
#include "persistence/sifting.hpp"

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
};

/// A period's refunds, in the order of their accounts and then oldest first. It takes no lock.
class refund_report {
 public:
  explicit refund_report(report_period period) : rows_({period.from, period.to, {"refund", "chargeback"}}) {}

  /// The next lines, which may be none. Each call has a snapshot of its own, so the caller may take its time
  /// between them. Throws `error`.
  std::vector<refund_line> next(store&);

  [[nodiscard]] const sifting& rows() const { return rows_; }

 private:
  sifting rows_;
};

}  // namespace bursar::books
