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
  const auto bound = std::max(min_weight_, static_cast<std::size_t>(served_in_a_deadline_ * 0.4));
  bound_ = queue_is_long ? bound : unbounded;
  sample_ = {now};
}

}  // namespace bursar::actors
