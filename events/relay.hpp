#pragma once

#include <future>
#include <unordered_set>

#include "events/queue_reader.hpp"
#include "persistence/background/lease.hpp"
#include "persistence/background/task.hpp"

namespace bursar::events {

/// Whether a sink that has been running for so long is stuck. It is called from another thread.
using stall_test = std::function<bool(std::chrono::seconds running_for)>;

inline bool stalls_after_a_minute(std::chrono::seconds running_for) {
  return running_for >= std::chrono::minutes{1};
}

struct consumer {
  std::string name;
  event_sink sink;
  /// While the sink is stuck, the lease is left to other processes.
  stall_test is_stalled = stalls_after_a_minute;
};

/// Delivers a consumer's queue to its sink, at least once.
class relay {
 public:
  static constexpr std::chrono::seconds lease_term{5};

  enum class progress { delivered, nothing_pending, another_holds_the_lease };

  relay(persistence::environment&, consumer);

  /// Delivers the oldest events, and deletes them once the sink has returned. Throws what the store or the
  /// sink throws, and may be called again.
  progress step();

  /// Lets another process take over at once.
  void resign();

 private:
  void offer(const std::vector<event>&);
  void keep_lease_until(const std::future<void>& sink_returned);

  persistence::environment& shared_;
  consumer consumer_;
  std::unique_ptr<persistence::store> db_;
  persistence::lease lease_;
  queue_reader queue_;
  bool stands_by_ = false;
  /// The ids of events that the sink has taken, and that are still in the queue. However often their
  /// deletion fails, this relay doesn't offer them again.
  std::unordered_set<std::string> taken_;
};

/// Keeps a relay going, through failures of the sink and of the database.
std::unique_ptr<persistence::background_task> deliver_events(persistence::environment&, consumer);

}  // namespace bursar::events
