// `stock`, whose counts move while a scan goes on.
#pragma once

#include "books/store.hpp"

namespace bursar::books {

/// Of a row of either schema.
void add_sales(const economy::entry&, stock_counts& sold);

/// An offer whose row of `stock` is missing or wrong.
struct wrong_stock {
  std::string offer;
  std::optional<amount> stored;
  amount sold = 0;

  [[nodiscard]] std::string mismatch() const;
};

/// What one scan of the transactions has seen.
struct sales_count {
  /// The table, as the scan began.
  stock_counts at_start{};
  stock_counts sold{};
  /// Some rows were lost, or archived during the scan, so more may have been sold.
  bool is_partial = false;

  /// In the snapshot of the scan's last page. Sales during the scan may or may not have been seen by it.
  [[nodiscard]] std::vector<wrong_stock> check(store&) const;
};

/// Inside one snapshot: reads every transaction. Those that are edited or unreadable count for nothing.
sales_count count_all_sales(store&);

}  // namespace bursar::books
