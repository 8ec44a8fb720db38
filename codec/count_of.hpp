#pragma once

#include <concepts>
#include <string>

#include <fmt/format.h>

namespace bursar::codec {

/// Such as "1 row" or "2 rows".
inline std::string count_of(std::integral auto number, std::string_view noun) {
  return fmt::format("{} {}{}", number, noun, number == 1 ? "" : "s");
}

}  // namespace bursar::codec
