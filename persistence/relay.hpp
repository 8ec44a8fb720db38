#pragma once

#include "persistence/lease.hpp"

namespace bursar::persistence {

/// Delivers the outbox to a sink, at least once. It keeps no cursor, since ids commit out of order.
class relay {
 public:
  static constexpr std::chrono::seconds lease_term{5};
  /// The sink gets at most this many events in a call.
  static constexpr std::size_t max_events = 2000;

  enum class progress { delivered, nothing_pending, another_holds_the_lease };

  relay(surroundings&, event_sink);

  /// Delivers the oldest events, and deletes them once the sink has returned. Throws what the store or the
  /// sink throws, and may be called again.
  progress step();

  /// Lets another process take over at once.
  void resign();

 private:
  std::vector<event> read_events(std::vector<std::int64_t>& ids);
  void offer(const std::vector<event>&);

  surroundings& shared_;
  event_sink sink_;
  std::unique_ptr<store> db_;
  lease lease_;
  /// About as many rows as made up `max_events` last time.
  std::size_t rows_to_read_ = max_events;
};

}  // namespace bursar::persistence
