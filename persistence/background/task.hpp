// An engine's background work. Each task has a connection of its own, so none can slow a request.
#pragma once

#include <fmt/format.h>

#include "persistence/environment.hpp"

namespace bursar::persistence {

/// It blocks, but never sleeps or throws.
class background_task {
 public:
  background_task() = default;
  background_task(const background_task&) = delete;
  background_task& operator=(const background_task&) = delete;
  virtual ~background_task() = default;

  /// Does a bounded piece of work, and returns how long to wait before the next.
  virtual std::chrono::microseconds step() = 0;

  /// Gives up any lease.
  virtual void stop() {}
};

/// Logs what `work` throws, which may be anything, since a sink is the host's code.
bool succeeds(environment& shared, std::string_view what, const auto& work) {
  try {
    work();
    return true;
  } catch (const std::exception& cause) {
    shared.log.write(log_level::warning, what, fmt::format("{} failed: {}", what, metrics::cause_of(cause)));
  } catch (...) {
    shared.log.write(log_level::warning, what, fmt::format("{} failed", what));
  }
  return false;
}

/// Keeps the gauges that describe the database, and not this engine, up to date.
std::unique_ptr<background_task> watch_database(environment&);

}  // namespace bursar::persistence
