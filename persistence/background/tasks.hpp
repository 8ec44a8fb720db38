// An engine's background work. Each task has a connection of its own, so none can slow a request.
#pragma once

#include "persistence/background/relay.hpp"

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

std::unique_ptr<background_task> deliver_events(environment&, event_sink, stall_test = stalls_after_a_minute);

/// Audits whenever no engine has finished an audit for `interval`, or for an hour if that one found a
/// mismatch.
std::unique_ptr<background_task> audit_regularly(environment&, std::chrono::milliseconds interval);

/// Keeps the gauges that describe the database, and not this engine, up to date.
std::unique_ptr<background_task> watch_database(environment&);

}  // namespace bursar::persistence
