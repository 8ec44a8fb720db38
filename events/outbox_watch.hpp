#pragma once

#include <deque>

#include "events/outbox_reader.hpp"

namespace bursar::events {

/// Looks at the pending events without taking them: it holds no lease, and deletes nothing.
class outbox_watch {
 public:
  explicit outbox_watch(metrics::log& log) : reader_(log) {}

  /// The next events that it hasn't given yet, which may be none. Null at the end of the outbox, after which
  /// it looks for newer ones. Throws `error`, and may be called again.
  std::optional<std::vector<event>> next(persistence::store&);

 private:
  using instant = std::chrono::steady_clock::time_point;

  /// Ids commit out of order, so each pass goes back over those of this long ago, up to this many rows.
  static constexpr std::chrono::seconds look_back{10};
  static constexpr std::size_t max_remembered = 100'000;

  void settle(std::int64_t id);

  outbox_reader reader_;
  /// No pass goes back to this id or before.
  std::int64_t settled_ = 0;
  /// The later ones that it has given.
  std::set<std::int64_t> given_;
  /// The events that it has given of a row that takes several pages.
  std::unordered_set<std::string> given_in_part_;
  std::int64_t cursor_ = 0;
  instant pass_began_ = std::chrono::steady_clock::now();
  /// When each recent pass ended, and at which id.
  std::deque<std::pair<instant, std::int64_t>> ends_;
};

}  // namespace bursar::events
