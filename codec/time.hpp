#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "economy/catalog/calendar.hpp"

namespace bursar::codec {

/// RFC 3339 in UTC, with milliseconds.
std::string format_time(timestamp);

/// Empty unless `text` is RFC 3339, with an offset.
std::optional<timestamp> parse_time(std::string_view text);

/// In the largest unit that is exact, such as "90s" or "7d".
std::string format_duration(std::chrono::seconds);

/// Empty unless `text` is a whole number with `s`, `m`, `h` or `d`, from "1s" to "3650d".
std::optional<std::chrono::seconds> parse_duration(std::string_view text);

/// A period's name, or a duration.
std::string format_cycle(economy::cycle);
std::optional<economy::cycle> parse_cycle(std::string_view text);

/// Empty for a name that is unknown. Throws `error` if the machine knows no names at all.
std::optional<absl::TimeZone> load_time_zone(const std::string& name);

}  // namespace bursar::codec
