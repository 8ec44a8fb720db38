#include "actors/time_budget.hpp"

#include <algorithm>

namespace bursar::actors {

void time_budget::remove(std::size_t weight) {
  weight_ -= weight;
  if (weight_ < min_weight_ / 4) bound_ = unbounded;
}

void time_budget::count_served(std::size_t weight, clock::duration waited, clock::time_point now) {
  // A silence that long was an outage or a lull, and says nothing about speed.
  if (sample_.began < now - deadline_ / 2) {
    sample_ = {now};
    if (waited > deadline_ / 4) backlog_ = {weight_, now + 2 * deadline_};
    return;
  }
  sample_.weight += weight;
  sample_.waited += waited;
  ++sample_.requests;
  const auto length = now - sample_.began;
  if (length < deadline_ / 20) return;

  const auto served =
      static_cast<double>(sample_.weight) * (std::chrono::duration<double>{deadline_} / length);
  // One slow sample is a hiccup, so the estimate falls only step by step.
  served_in_a_deadline_ = std::max(served, served_in_a_deadline_ * 0.75);
  const bool queue_is_long = sample_.waited / sample_.requests > deadline_ / 20;
  // A request may have to go through the queue twice, behind its account's last. And a database's hiccups are
  // no shorter for a short deadline.
  const auto share = std::max(0.4 - std::chrono::duration<double>{0.2} / deadline_, 0.2);
  const auto bound = std::max(min_weight_, static_cast<std::size_t>(served_in_a_deadline_ * share));
  bound_ = queue_is_long ? std::max(bound, now < backlog_.until ? backlog_.weight : 0) : unbounded;
  sample_ = {now};
}

}  // namespace bursar::actors
