#include <gtest/gtest.h>

#include "actors/sender.hpp"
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

TEST(AccountHolds, SpreadThroughWhatTheyTurnAway) {
  account_holds holds;
  const request for_jun{.account = "jun", .op = grant{}};
  holds.hold({.account = "mira", .op = grant{}}, 1, error_code::database);
  EXPECT_FALSE(holds.turn_away(for_jun, 2));
  EXPECT_TRUE(holds.turn_away({.account = "jun", .op = transfer{{{"mira", "jun", {}}}}}, 3));
  holds.release(1);
  EXPECT_EQ(holds.turn_away(for_jun, 4).value().status, status::unavailable);
  holds.release(3);
  holds.release(4);
  EXPECT_FALSE(holds.turn_away(for_jun, 5));
}

TEST(AccountHolds, OfACulpritDontSpread) {
  account_holds holds;
  const auto deposit = [](const char* from) {
    return request{.account = from, .op = transfer{{{from, "bank", {}}}}};
  };
  holds.hold(deposit("locked"), 1, error_code::database, "locked");
  EXPECT_TRUE(holds.turn_away(deposit("locked"), 2));
  EXPECT_FALSE(holds.turn_away(deposit("jun"), 3));
  EXPECT_TRUE(holds.follows_failure("bank", 4));
  EXPECT_EQ(holds.culprit_of(2), "locked");
  EXPECT_EQ(holds.culprit_of(3), std::nullopt);
  holds.release(1);
  holds.release(2);
  EXPECT_FALSE(holds.follows_failure("bank", 4));
}

TEST(AccountHolds, AResendPassesWhatFailedBehindItWhichStillBarsLaterRefusals) {
  account_holds holds;
  const request any{.account = "mira", .op = spend{}};
  holds.hold(any, 1, error_code::database);
  EXPECT_TRUE(holds.turn_away(any, 2));
  holds.reopen(1);
  EXPECT_FALSE(holds.turn_away(any, 1));
  EXPECT_FALSE(holds.follows_failure("mira", 1));
  EXPECT_FALSE(holds.turn_away(any, 3));
  EXPECT_TRUE(holds.follows_failure("mira", 3));
  holds.reopen(2);
  EXPECT_FALSE(holds.follows_failure("mira", 3));
}

}  // namespace
}  // namespace bursar::actors
