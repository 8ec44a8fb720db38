#pragma once

#include <bursar/error.hpp>

#include "economy/request/requests.hpp"
#include "metrics/instruments.hpp"
#include "metrics/log.hpp"
#include "persistence/catalogs.hpp"

namespace bursar::persistence {

using instant = std::chrono::steady_clock::time_point;

/// What the threads of one engine share. Set it up before they start; from then on it is thread-safe.
struct environment {
  explicit environment(const settings& chosen)
      : log(chosen.log),
        instruments(chosen.registry, economy::op_names),
        events(chosen.events),
        clock(chosen.clock) {}

  /// The time for the rules and the ledger. Whatever the host's clock throws leaves as a `std::exception`.
  [[nodiscard]] timestamp calendar_now() const try {
    return clock ? clock() : std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  } catch (const std::exception&) {
    throw;
  } catch (...) {
    throw error{"the clock failed"};
  }

  /// Whether a time from the host's clock is far from the system's.
  [[nodiscard]] bool is_rehearsal(timestamp told) const {
    if (!clock) return false;
    const auto real = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
    return std::chrono::abs(told - real) > std::chrono::minutes{1};
  }

  metrics::log log;
  metrics::instruments instruments;
  catalog_cache catalogs;
  bool events;
  std::function<timestamp()> clock;
  store_factory connect;
  /// A simulation replaces these two.
  randomness random = system_random;
  std::function<instant()> now = std::chrono::steady_clock::now;
};

}  // namespace bursar::persistence
