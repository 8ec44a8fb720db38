#pragma once

#include "persistence/jobs/worker.hpp"

namespace bursar::persistence {

/// Which idle connection takes the next group. For one thread.
///
/// A server may allow fewer connections than an engine has. So one that fails gets no work while another
/// works, and is tested with empty groups until it works again.
class connection_pool {
 public:
  connection_pool(std::size_t connections, randomness);

  [[nodiscard]] bool has_idle() const { return !idle_.empty(); }
  [[nodiscard]] std::optional<std::size_t> next_for_work() const;
  [[nodiscard]] std::optional<std::size_t> next_to_test(instant now) const;
  /// When the next idle one is to be tested.
  [[nodiscard]] std::optional<instant> next_due() const;

  void take(std::size_t index);
  void give_back(std::size_t index, connection_state, instant now);

 private:
  struct health {
    /// In a row.
    int failures = 0;
    instant test_at{};
  };

  randomness random_;
  std::vector<health> health_;
  /// The last to come back is the first to be used, while its thread's caches are warm.
  std::vector<std::size_t> idle_;
};

}  // namespace bursar::persistence
