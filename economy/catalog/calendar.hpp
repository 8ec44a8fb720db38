#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <variant>

#include <absl/time/time.h>

#include <bursar/result.hpp>

namespace bursar::economy {

enum class period { day, week, month, ever };

/// How long a count lasts: to the end of a period of the calendar, or for a duration.
using cycle = std::variant<period, std::chrono::seconds>;

/// A date, as days since 1970.
using day_number = std::int64_t;

/// Before and after every day that a calendar gives.
inline constexpr day_number earliest_day = -(1 << 20);
inline constexpr day_number latest_day = 1 << 22;

/// Such as "2026-12-21".
std::string format_day(day_number);
/// Empty unless `text` is such a date.
std::optional<day_number> parse_day(std::string_view text);

/// One day of a calendar.
struct calendar_day {
  /// The local date on which it begins.
  day_number date = 0;
  timestamp begins{};
  timestamp ends{};
};

/// Cuts time into days, weeks and months.
struct calendar {
  absl::TimeZone time_zone = absl::UTCTimeZone();
  /// The local time at which a day begins. If daylight saving skips it, the day begins at the jump; if it
  /// repeats it, at its first occurrence.
  std::chrono::seconds day_starts{};
  absl::Weekday week_starts = absl::Weekday::monday;

  /// When the period that holds `instant` ends, or the duration that begins then. Empty for `ever`.
  [[nodiscard]] std::optional<timestamp> end_of(cycle, timestamp instant) const;

  /// Whether that end has come by `now`. A clock that went back ends nothing.
  [[nodiscard]] bool has_ended(cycle, timestamp earlier, timestamp now) const;

  /// When the day begins that is so many after the one that holds `instant`.
  [[nodiscard]] timestamp start_of_day(timestamp instant, std::chrono::days later) const;

  [[nodiscard]] calendar_day day_at(timestamp instant) const;

  /// The local date, such as "2026-12-21", on which the period that holds `instant` began. Not for `ever`.
  [[nodiscard]] std::string first_date_of(period, timestamp instant) const;

  bool operator==(const calendar&) const = default;
};

}  // namespace bursar::economy
