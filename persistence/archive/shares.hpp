// What archived entries have added to `stock` and to the totals, so that both can still be checked and
// rebuilt. Each call belongs in a unit of work, and may throw `archive_damage`.
#pragma once

#include "persistence/archive/state.hpp"

namespace bursar::persistence {

stock_counts read_archived_sales(store&);
void add_archived_sales(store&, const stock_counts&, change_set&);

/// The rows for some hours' totals. Each has hours of one day, and a day's rows add up. So a commit needn't
/// read any.
std::vector<archive_row> to_archived_totals(economy::total_map hours);

bool is_archived_total(const archive_row&);

/// Replaces the rows of that name with as few as can hold their sum.
void merge_archived_totals(store&, const std::string& name);

/// Goes through those rows. Its pages may be from different snapshots.
class archived_totals_scan {
 public:
  /// The sum of the next rows, of all spans. Empty once there are no more.
  std::optional<economy::total_map> next(store&);

 private:
  archive_row after_;
};

}  // namespace bursar::persistence
