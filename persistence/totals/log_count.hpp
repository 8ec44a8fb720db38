#pragma once

#include "persistence/catalogs.hpp"

namespace bursar::persistence {

/// Counts stored entries as their commits did, each by the calendar of its own catalog.
class log_count {
 public:
  /// Inside a unit of work. An entry whose catalog is lost counts by UTC.
  void add(store& db, const economy::entry& stored) {
    const auto [known, is_new] = calendars_.try_emplace(stored.catalog_version);
    if (is_new) known->second = read_catalog_version(db, known->first).value_or(economy::catalog{}).calendar;
    hours_.add(stored, known->second);
  }

  /// So many that they should be taken.
  [[nodiscard]] bool is_full() const { return hours_.size() >= max_hours; }

  economy::total_map take_hours() { return hours_.take(); }
  /// Of all spans.
  economy::total_map take() { return economy::with_wider_totals(take_hours()); }

 private:
  static constexpr std::size_t max_hours = 20'000;

  std::map<std::int64_t, economy::calendar> calendars_;
  economy::hourly_count hours_;
};

}  // namespace bursar::persistence
