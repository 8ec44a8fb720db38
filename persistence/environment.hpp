#pragma once

#include <atomic>

#include <bursar/error.hpp>

#include "economy/request/requests.hpp"
#include "metrics/instruments.hpp"
#include "metrics/log.hpp"
#include "persistence/catalogs.hpp"
#include "persistence/draw_keys.hpp"
#include "persistence/jobs/write_behind.hpp"
#include "persistence/randomness.hpp"

namespace bursar::persistence {

using instant = std::chrono::steady_clock::time_point;

/// What the threads of one engine share. Set it up before they start; from then on it is thread-safe.
struct environment {
  explicit environment(const settings& chosen)
      : log(chosen.log),
        instruments(chosen.registry, economy::op_names),
        draw_key(draw_key_of(chosen)),
        catalogs(draw_key, [this] { return calendar_now(); }),
        events(chosen.events),
        clock(chosen.clock) {}

  /// The time for the rules and the ledger. Whatever the host's clock throws leaves as a `std::exception`.
  [[nodiscard]] timestamp calendar_now() const try {
    return clock ? clock() : system_time();
  } catch (const std::exception&) {
    throw;
  } catch (...) {
    throw error{"the clock failed"};
  }

  metrics::log log;
  metrics::instruments instruments;
  std::string draw_key;
  catalog_cache catalogs;
  bool events;
  std::function<timestamp()> clock;
  store_factory connect;
  /// See `sort_regularly`.
  std::atomic<std::int64_t> unsorted_commits = 0;
  /// As the engine started. See `see_recount_through`.
  bool lacked_totals = false;
  /// A simulation replaces these three.
  std::size_t max_recent_bytes = persistence::max_recent_bytes;
  randomness random = system_random;
  std::function<instant()> now = std::chrono::steady_clock::now;
};

}  // namespace bursar::persistence
