#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace bursar::economy {

/// The place of an outcome among its account's, from 1. A stored refusal takes one too, unlike a version.
using sequence_number = std::int64_t;

/// Names an entry.
struct position {
  std::string account;
  sequence_number sequence = 0;
  auto operator<=>(const position&) const = default;
};

}  // namespace bursar::economy
