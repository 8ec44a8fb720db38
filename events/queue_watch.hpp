#pragma once

#include "events/queue_reader.hpp"

namespace bursar::events {

/// Looks at the default consumer's pending events without taking them: it holds no lease, and deletes none.
class queue_watch {
 public:
  explicit queue_watch(metrics::log& log) : reader_(persistence::default_consumer, log) {}

  /// The next events that it hasn't given yet, which may be none. Null at the end of the queue, after which
  /// it looks for newer ones. Throws `error`, and may be called again.
  std::optional<std::vector<event>> next(persistence::store&);

 private:
  queue_reader reader_;
  /// The events that it has given of a row that takes several pages.
  std::unordered_set<std::string> given_in_part_;
  std::int64_t cursor_ = 0;
};

}  // namespace bursar::events
