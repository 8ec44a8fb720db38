// An engine's background work. Each chore has a connection of its own, so none can slow a request.
#pragma once

#include "persistence/relay.hpp"

namespace bursar::persistence {

/// It blocks, but never sleeps or throws.
class chore {
 public:
  chore() = default;
  chore(const chore&) = delete;
  chore& operator=(const chore&) = delete;
  virtual ~chore() = default;

  /// Does a bounded piece of work, and returns how long to wait before the next.
  virtual std::chrono::microseconds step() = 0;

  /// Gives up any lease.
  virtual void stop() {}
};

std::unique_ptr<chore> deliver_events(surroundings&, event_sink, stall_test = stalls_after_a_minute);

/// Audits whenever no engine has finished an audit for `interval`, or for an hour if that one found a
/// mismatch.
std::unique_ptr<chore> audit_regularly(surroundings&, std::chrono::milliseconds interval);

/// Keeps the gauges that describe the database, and not this engine, up to date.
std::unique_ptr<chore> watch_database(surroundings&);

}  // namespace bursar::persistence
