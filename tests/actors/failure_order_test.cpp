#include "actors/failure_order.hpp"

#include "tests/support/game.hpp"

namespace bursar::actors {
namespace {

using ids = std::set<failure_order::id>;

/// The requests get the ids 1, 2 and so on.
void join_all(failure_order& order, const std::vector<std::vector<std::string>>& requests) {
  for (failure_order::id next = 0; const auto& accounts : requests) {
    ++next;
    for (const auto& account : accounts) order.join(next, account);
  }
}

TEST(FailureOrder, AFailureSpreadsForwardThroughSharedAccounts) {
  failure_order order;
  join_all(order, {{"mira"}, {"mira"}, {"jun"}, {"mira", "jun"}, {"sol"}, {"jun"}});
  EXPECT_EQ(order.fail(2, {}), (ids{4, 6}));
  order.leave(4);
  EXPECT_EQ(order.fail(2, {}), ids{});
}

TEST(FailureOrder, BesideACulpritWhatWasOpenGoesOnButIsNotRefused) {
  failure_order order;
  join_all(order, {{"bank"}, {"locked", "bank"}, {"jun", "bank"}, {"locked"}});
  EXPECT_EQ(order.first_in_the_way("locked"), 2U);
  EXPECT_EQ(order.first_in_the_way("jun"), std::nullopt);
  EXPECT_EQ(order.fail(2, "locked"), ids{4});
  order.join(5, "bank");

  result refused;
  refused.status = status::refused;
  refused.details.account = "bank";
  EXPECT_TRUE(order.bars(3, refused));
  EXPECT_FALSE(order.bars(1, refused) || order.bars(5, refused));
  refused.replayed = true;
  EXPECT_FALSE(order.bars(3, refused));
}

TEST(FailureOrder, BlocksSpreadThroughWhatTheyTurnAway) {
  failure_order order;
  const request for_jun{.account = "jun", .op = grant{}};
  order.block({.account = "mira", .op = grant{}}, 1, error_code::database);
  EXPECT_FALSE(order.turn_away(for_jun, 2));
  EXPECT_TRUE(order.turn_away({.account = "jun", .op = transfer{{{"mira", "jun", {}}}}}, 3));
  order.release(1);
  EXPECT_EQ(order.turn_away(for_jun, 4).value().status, status::unavailable);
  order.release(3);
  order.release(4);
  EXPECT_FALSE(order.turn_away(for_jun, 5));
}

TEST(FailureOrder, BlocksOfACulpritDontSpread) {
  failure_order order;
  const auto deposit = [](const char* from) {
    return request{.account = from, .op = transfer{{{from, "bank", {}}}}};
  };
  order.block(deposit("locked"), 1, error_code::database, "locked");
  EXPECT_TRUE(order.turn_away(deposit("locked"), 2));
  EXPECT_FALSE(order.turn_away(deposit("jun"), 3));
  EXPECT_TRUE(order.follows_failure(4, "bank"));
  EXPECT_EQ(order.culprit_of(2), "locked");
  EXPECT_EQ(order.culprit_of(3), std::nullopt);
  order.release(1);
  order.release(2);
  EXPECT_FALSE(order.follows_failure(4, "bank"));
}

TEST(FailureOrder, AResendPassesWhatFailedBehindItWhichStillBarsLaterRefusals) {
  failure_order order;
  const request any{.account = "mira", .op = spend{}};
  order.block(any, 1, error_code::database);
  EXPECT_TRUE(order.turn_away(any, 2));
  order.reopen(1);
  EXPECT_FALSE(order.turn_away(any, 1));
  EXPECT_FALSE(order.follows_failure(1, "mira"));
  EXPECT_FALSE(order.turn_away(any, 3));
  EXPECT_TRUE(order.follows_failure(3, "mira"));
  order.reopen(2);
  EXPECT_FALSE(order.follows_failure(3, "mira"));
}

}  // namespace
}  // namespace bursar::actors
