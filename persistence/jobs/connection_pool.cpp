#include "persistence/jobs/connection_pool.hpp"

#include <numeric>

#include "persistence/store/session_limits.hpp"

namespace bursar::persistence {

connection_pool::connection_pool(std::size_t connections, randomness random)
    : random_(std::move(random)), health_(connections), idle_(connections) {
  std::iota(idle_.begin(), idle_.end(), 0);
}

std::optional<std::size_t> connection_pool::next_for_work() const {
  const bool any_works = std::ranges::count(health_, 0, &health::failures) != 0;
  const auto found = std::find_if(idle_.rbegin(), idle_.rend(), [&](std::size_t index) {
    return !any_works || health_[index].failures == 0;
  });
  return found != idle_.rend() ? std::optional{*found} : std::nullopt;
}

std::optional<std::size_t> connection_pool::next_to_test(instant now) const {
  for (const auto index : idle_) {
    if (health_[index].failures != 0 && health_[index].test_at <= now) return index;
  }
  return std::nullopt;
}

std::optional<instant> connection_pool::next_due() const {
  std::optional<instant> due;
  for (const auto index : idle_) {
    const auto& [failures, test_at] = health_[index];
    if (failures != 0 && (!due || test_at < *due)) due = test_at;
  }
  return due;
}

void connection_pool::take(std::size_t index) {
  std::erase(idle_, index);
}

void connection_pool::give_back(std::size_t index, connection_state seen, instant now) {
  constexpr int longest_count = 100;
  auto& [failures, test_at] = health_.at(index);
  if (seen == connection_state::works) failures = 0;
  if (seen == connection_state::fails) {
    failures = std::min(failures + 1, longest_count);
    test_at = now + backoff(failures, std::chrono::milliseconds{20}, longest_rest, random_);
  }
  idle_.push_back(index);
}

}  // namespace bursar::persistence
