#pragma once

#include "cli/progress.hpp"
#include "persistence/store/store.hpp"

namespace bursar::cli {

/// The progress of a pass through all transactions, against the server's estimate of their number.
class scan_progress {
 public:
  explicit scan_progress(persistence::store& db) {
    const persistence::unit_of_work transaction{db, persistence::isolation::latest};
    estimate_ = static_cast<double>(std::max<std::int64_t>(db.estimate_rows(), 1));
  }

  void update(std::int64_t rows) { bar_.update(rows, static_cast<double>(rows) / estimate_); }
  void clear() { bar_.clear(); }

 private:
  progress bar_{"transactions"};
  double estimate_;
};

}  // namespace bursar::cli
