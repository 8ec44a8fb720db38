#pragma once

#include <string>
#include <string_view>

namespace bursar::metrics {

/// A control character, or one that breaks a line or reorders the text around it, such as U+202E.
constexpr bool steers_display(char32_t point) {
  const auto within = [point](char32_t first, char32_t last) { return point >= first && point <= last; };
  return point < 0x20 || within(0x7f, 0x9f) || point == 0x61c || within(0x200e, 0x200f) ||
         within(0x2028, 0x202e) || within(0x2066, 0x2069);
}

/// `text` with those characters and its stray bytes escaped, so that it can't forge a line or steer a
/// terminal.
std::string printable(std::string_view text);

}  // namespace bursar::metrics
