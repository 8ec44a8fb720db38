// Holds the tables against each other. It takes no lock, and repairs nothing.
#pragma once

#include "persistence/store/store.hpp"

namespace bursar::persistence {

/// Reads the ledger a page at a time, each from a snapshot of its own. An account's balances are read in the
/// same snapshot as its last row, so writes in between raise no alarm.
class audit {
 public:
  /// Takes a line that names the account or the offer, and what is wrong.
  using listener = std::function<void(const std::string& mismatch)>;

  static constexpr std::size_t default_page_rows = 4096;

  explicit audit(listener on_mismatch, std::size_t page_rows = default_page_rows)
      : on_mismatch_(std::move(on_mismatch)), page_rows_(page_rows) {}

  /// Checks the next page. False once there is no more. If it throws `store_error`, the audit is void.
  bool step(store&);

  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] std::int64_t accounts() const { return accounts_; }
  [[nodiscard]] std::int64_t mismatches() const { return mismatches_; }

 private:
  /// What an account's rows add up to so far.
  struct tally {
    codec::position last;
    std::int64_t version = 0;
    amounts sums;
    amounts balances_after;
  };

  void add_row(const codec::row&, std::vector<economy::entry>& transfers);
  void add_lines(const economy::entry&);
  void check_transfers(store&, const std::vector<economy::entry>&);
  void check_balances(store&, const std::string& first, const std::optional<std::string>& end);
  void check_stock(const stock_counts& sold_after);
  void report(const std::string& account, std::string_view fault);

  listener on_mismatch_;
  std::size_t page_rows_;
  tally current_;
  /// The sums of the accounts that ended in this page.
  std::map<std::string, amounts> ended_;
  std::optional<stock_counts> sold_before_;
  stock_counts sold_in_ledger_;
  std::int64_t rows_ = 0;
  std::int64_t accounts_ = 0;
  std::int64_t mismatches_ = 0;
};

}  // namespace bursar::persistence
