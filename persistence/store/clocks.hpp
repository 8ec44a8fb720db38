// An engine's clock, held against its database's. Each is known by how far it is from the steady clock, which
// lets two readings be compared however long apart they were taken.
#pragma once

#include <chrono>
#include <optional>

#include <fmt/format.h>

#include "economy/request/form.hpp"
#include "economy/request/limits.hpp"

namespace bursar::persistence {

inline timestamp system_time() {
  return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
}

using clock_offset = std::chrono::milliseconds;

inline clock_offset offset_of(
    timestamp reading, std::chrono::steady_clock::time_point taken = std::chrono::steady_clock::now()) {
  return reading.time_since_epoch() - std::chrono::floor<clock_offset>(taken.time_since_epoch());
}

/// A database's clock was read at some moment of a round trip.
struct clock_range {
  clock_offset least{};
  clock_offset most{};
};

/// Why nothing may be decided by the engine's clock. A database with no range takes any clock.
inline economy::fault clock_fault(clock_offset engine, const std::optional<clock_range>& database) {
  if (!database) return std::nullopt;
  const auto ahead = engine - std::clamp(engine, database->least, database->most);
  if (std::chrono::abs(ahead) <= economy::max_clock_error) return std::nullopt;
  return fmt::format(
      "this engine's clock is {} s {} the database's, and may differ by {} s: set the wrong one right, or "
      "mark a test database with `bursar migrate --rehearsal`",
      std::chrono::ceil<std::chrono::seconds>(std::chrono::abs(ahead)).count(),
      ahead.count() > 0 ? "ahead of" : "behind", economy::max_clock_error.count());
}

}  // namespace bursar::persistence
