#pragma once

#include <chrono>
#include <cstddef>
#include <limits>

namespace bursar::actors {

/// How much work a queue may hold, so that what joins it still finishes in time. For one thread at a time.
///
/// There is no bound until finished requests show that the queue is long. So neither a burst nor an outage is
/// turned away on a guess. From then on, the bound is the work that finishes in 20 to 40% of the deadline.
class time_budget {
 public:
  using clock = std::chrono::steady_clock;

  /// The bound is never below `min_weight`.
  time_budget(clock::duration deadline, std::size_t min_weight)
      : deadline_(deadline), min_weight_(min_weight) {}

  [[nodiscard]] std::size_t weight() const { return weight_; }
  [[nodiscard]] bool is_full() const { return weight_ >= bound_; }

  void add(std::size_t weight) { weight_ += weight; }
  void remove(std::size_t weight);

  /// Learns from a request that was served, after it had waited for `waited`.
  void count_served(std::size_t weight, clock::duration waited, clock::time_point now);

 private:
  static constexpr auto unbounded = std::numeric_limits<std::size_t>::max();

  /// It runs from one served request to another, so that it holds whole commits.
  struct sample {
    clock::time_point began = clock::time_point::min();
    std::size_t weight = 0;
    clock::rep requests = 0;
    clock::duration waited{};
  };

  /// What an outage left. It shrinks by itself unless there is an overload too, and callers that are turned
  /// away meanwhile would only slow that with their resends.
  struct backlog {
    std::size_t weight = 0;
    clock::time_point until = clock::time_point::min();
  };

  clock::duration deadline_;
  std::size_t min_weight_;
  std::size_t weight_ = 0;
  std::size_t bound_ = unbounded;
  sample sample_;
  backlog backlog_;
  double served_in_a_deadline_ = 0;
};

}  // namespace bursar::actors
