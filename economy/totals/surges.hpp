// Finds the days on which a cause made or destroyed far more than it usually does.
#pragma once

#include "economy/totals/totals.hpp"

namespace bursar::economy {

/// A day is held against so many before it.
inline constexpr day_number usual_days = 14;

/// One asset's totals, by day and then by cause.
using daily_causes = std::map<day_number, std::map<std::string, total_sums>>;

struct surge {
  day_number day = 0;
  std::string cause;
  bool is_made = true;
  wide_amount units = 0;
  /// The median of the days before.
  wide_amount usual = 0;
};

/// Those from the day `first` on, oldest first. `days` must start `usual_days` earlier, or with the asset's
/// first day.
std::vector<surge> find_surges(const daily_causes& days, day_number first);

}  // namespace bursar::economy
