#pragma once

#include "cli/progress.hpp"
#include "cli/setup.hpp"

namespace bursar::cli {

/// A pass through all transactions: its connection, and its progress against the server's estimate of their
/// number.
class scan {
 public:
  explicit scan(const administration& database) : database_(database) {
    const persistence::unit_of_work transaction{db(), persistence::isolation::latest};
    estimate_ = static_cast<double>(std::max<std::int64_t>(db().read(persistence::query::row_estimate{}), 1));
  }

  persistence::store& db() {
    if (!db_) db_ = database_.connect();
    return *db_;
  }

  void update(std::int64_t rows) { bar_.update(rows, static_cast<double>(rows) / estimate_); }

  /// Before printing. A reader such as a pager may take longer than the server keeps an idle session.
  void pause() {
    bar_.clear();
    db_.reset();
  }

 private:
  const administration& database_;
  std::unique_ptr<persistence::store> db_;
  progress bar_{"transactions"};
  double estimate_;
};

}  // namespace bursar::cli
