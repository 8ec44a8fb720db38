#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <bursar/result.hpp>

namespace bursar::codec {

/// RFC 3339 in UTC, with milliseconds.
std::string format_time(timestamp);

/// Empty unless `text` is RFC 3339, with an offset.
std::optional<timestamp> parse_time(std::string_view text);

}  // namespace bursar::codec
