#pragma once

#include <atomic>

namespace bursar::persistence {

/// Settles the race between a request's deadline and its COMMIT, so that `unavailable` is never a lie: once
/// the gate is closed, no COMMIT that contains the request is sent. It is thread-safe.
class gate {
 public:
  enum class closing { too_late, never_lands, may_land };

  [[nodiscard]] bool is_closed() const { return (state_.load() & closed) != 0; }

  /// Says that the request may land from now on. Fails if the gate is closed.
  [[nodiscard]] bool lock() {
    auto state = state_.load();
    while ((state & closed) == 0 && !state_.compare_exchange_weak(state, state + one_lock)) {
    }
    return (state & closed) == 0;
  }

  /// Undoes a `lock`, once it is certain that nothing landed.
  void unlock() { state_ -= one_lock; }

  /// Only the first to close the gate may answer the request.
  closing close() {
    const auto state = state_.fetch_or(closed);
    if ((state & closed) != 0) return closing::too_late;
    return state == 0 ? closing::never_lands : closing::may_land;
  }

 private:
  static constexpr unsigned closed = 1;
  static constexpr unsigned one_lock = 2;

  std::atomic<unsigned> state_ = 0;
};

}  // namespace bursar::persistence
