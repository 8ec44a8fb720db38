#pragma once

#include <chrono>
#include <optional>

#include <absl/time/time.h>

#include <bursar/result.hpp>

namespace bursar::economy {

enum class period { day, week, month, ever };

/// Cuts time into days, weeks from Monday, and months.
struct calendar {
  absl::TimeZone time_zone = absl::UTCTimeZone();
  /// The local time at which a day begins. If daylight saving skips it, the day begins at the jump; if it
  /// repeats it, at its first occurrence.
  std::chrono::seconds day_starts{};

  /// When the period that holds `instant` ends. Empty for `ever`.
  [[nodiscard]] std::optional<timestamp> end_of(period, timestamp instant) const;

  /// Whether the period that holds `earlier` has ended by `now`. A clock that went back ends nothing.
  [[nodiscard]] bool has_ended(period, timestamp earlier, timestamp now) const;

  bool operator==(const calendar&) const = default;
};

}  // namespace bursar::economy
