#include <gmock/gmock.h>

#include "tests/support/game.hpp"

namespace bursar::test {
namespace {

using testing::HasSubstr;

using Force = Game;

TEST_F(Force, PassesFreezesTradableAndCaps) {
  give("mira", {{"gold", 2000}, {"ticket", 10}, {"sword", 1}});
  give("jun", {{"ticket", 10}});
  send("mira", freeze{});
  send("jun", freeze{});
  EXPECT_TRUE(send(forced("mira", spend{{{"gold", 100}}})).ok());
  EXPECT_TRUE(send(forced("mira", purchase{"sword"})).ok());
  EXPECT_TRUE(send(forced("mira", transfer{{{"mira", "jun", {{"ticket", 4}}}}})).ok());
  EXPECT_EQ(send(forced("jun", grant{{{"ticket", 1}}})).discarded, amounts{});
  EXPECT_EQ(holdings("mira"), (amounts{{"gold", 1200}, {"sword", 2}, {"ticket", 6}}));
  EXPECT_EQ(holdings("jun"), (amounts{{"ticket", 15}}));
  EXPECT_TRUE(send("jun", history{}).transactions.at(0).request.force);
}

TEST_F(Force, NeverPassesALimitAStockOrTheBoundsOfABalance) {
  reopen([](settings&) {}, plain_catalog_with("stock = 1000", "stock = 0"));
  give("mira", {{"gems_free", 500}});
  EXPECT_EQ(send(forced("mira", purchase{"daily_deal", 2})).error, error_code::limit_reached);
  EXPECT_EQ(send(forced("mira", purchase{"founder_cape"})).error, error_code::sold_out);
  EXPECT_EQ(send(forced("mira", purchase{"old_starter_pack"})).error, error_code::not_on_sale);
  EXPECT_EQ(send(forced("mira", spend{{{"gold", 1}}})).error, error_code::insufficient);
  EXPECT_EQ(send(forced("mira", grant{{{"gems_free", max_amount}}})).error, error_code::cap_exceeded);
}

TEST_F(Force, NeedsAnOperatorAndAReasonAndTellsRequestsApart) {
  const auto asked = forced("mira", grant{{{"gold", 1}}});
  for (auto field : {&request::operator_name, &request::reason}) {
    auto lacking = asked;
    (lacking.*field).clear();
    EXPECT_EQ(send(lacking).message, "force needs an operator and a reason");
  }
  EXPECT_EQ(send({.account = "mira", .op = balance{}, .force = true}).message, "balance takes no force");
  EXPECT_TRUE(send(asked).ok());
  auto plain = asked;
  plain.force = false;
  EXPECT_EQ(send(plain).status, status::conflict);
}

TEST_F(Force, AnyWriteMayNameAnOperator) {
  auto asked = make("mira", grant{{{"gold", 1}}});
  asked.operator_name = "support";
  EXPECT_TRUE(send(asked).ok());
  EXPECT_EQ(send("mira", history{}).transactions.at(0).request, asked);
  asked.operator_name = "another";
  EXPECT_EQ(send(asked).status, status::conflict);
}

using Uncapped = Game;

TEST_F(Uncapped, AccountsAreNamedByIdOrByPrefix) {
  for (const auto* account : {"house", "guild:", "guild:7"}) {
    EXPECT_EQ(give(account, {{"sword", 9}, {"ticket", 99}}).discarded, amounts{});
  }
  for (const auto* account : {"house2", "guild", "Guild:7"}) {
    EXPECT_EQ(send(account, grant{{{"sword", 2}}}).error, error_code::cap_exceeded);
  }
  EXPECT_TRUE(send("house", transfer{{{"house", "guild:7", {{"sword", 2}}}}}).ok());
  EXPECT_EQ(send("house", transfer{{{"house", "mira", {{"sword", 2}}}}}).error, error_code::cap_exceeded);
}

TEST_F(Uncapped, AStarElsewhereIsAMistake) {
  EXPECT_THAT([&] { economy->publish_catalog(plain_catalog_with("guild:*", "*:bank")); },
              testing::ThrowsMessage<error>(HasSubstr("a * can only end a prefix")));
}

}  // namespace
}  // namespace bursar::test
