#include <gtest/gtest.h>

#include "actors/time_budget.hpp"

namespace bursar::actors {
namespace {

using namespace std::chrono_literals;

class TimeBudget : public testing::Test {
 protected:
  /// Serves one request a millisecond, for a second.
  void serve(std::chrono::milliseconds waited) {
    for (int count = 0; count < 1000; ++count) budget.count_served(1, waited, now += 1ms);
  }

  std::size_t fill() {
    while (!budget.is_full() && budget.weight() < unbounded) budget.add(1);
    return budget.weight();
  }

  static constexpr std::size_t unbounded = 100'000;
  time_budget budget{1s, 16};
  time_budget::clock::time_point now;
};

TEST_F(TimeBudget, ALongQueueHoldsWhatFinishesWellWithinTheDeadline) {
  serve(300ms);
  EXPECT_EQ(fill(), 200U);
}

TEST_F(TimeBudget, ABurstAfterAQuietTimeIsLetIn) {
  serve(1ms);
  EXPECT_EQ(fill(), unbounded);
}

TEST_F(TimeBudget, AnOutageDoesntPassForSlowness) {
  serve(300ms);
  now += 4s;
  budget.count_served(1, 1s, now);
  EXPECT_EQ(fill(), 200U);
}

TEST_F(TimeBudget, TheBacklogOfAnOutageHasTwoDeadlinesToShrink) {
  budget.add(900);
  serve(800ms);
  budget.remove(1);
  EXPECT_FALSE(budget.is_full());
  serve(800ms);
  serve(800ms);
  EXPECT_TRUE(budget.is_full());
}

TEST_F(TimeBudget, TheBoundEndsWithTheQueue) {
  serve(300ms);
  budget.remove(fill());
  EXPECT_EQ(fill(), unbounded);
}

}  // namespace
}  // namespace bursar::actors
