#include "tests/support/game.hpp"

namespace bursar::test {
namespace {

class Budget : public Game {
 protected:
  Budget() : Game(sample_catalog()) {}

  result send_as(const std::string& token, const std::string& account, operation op) {
    return send(signed_by(token, make(account, std::move(op))));
  }

  static request signed_by(const std::string& token, request asked) {
    asked.operator_name = token;
    asked.reason = "ticket 7";
    asked.operator_budget = std::make_shared<const amounts>(amounts{{"gold", 1000}, {"hero_a", 2}});
    return asked;
  }
};

TEST_F(Budget, CountsGrantsAdjustsAndRewardsOverAllAccountsForADay) {
  EXPECT_TRUE(send_as("sol", "ann", grant{{{"gold", 300}}}).ok());
  EXPECT_TRUE(send_as("sol", "bo", reward{"match_win", "match-1"}).ok());
  EXPECT_TRUE(send_as("sol", "bo", adjust{{{"gold", -500}}}).ok());
  EXPECT_EQ(send_as("sol", "cy", adjust{{{"gold", 201}}}).error, error_code::forbidden);
  EXPECT_TRUE(send_as("sol", "cy", adjust{{{"gold", 200}}}).ok());
  EXPECT_EQ(send_as("sol", "cy", grant{{{"gold", 1}}}).error, error_code::forbidden);
  EXPECT_TRUE(send_as("kai", "cy", grant{{{"gold", 1}}}).ok());
  // The sample's day starts at 05:00 in Seoul.
  now = at("2026-12-25T19:59:59Z");
  EXPECT_EQ(send_as("sol", "cy", grant{{{"gold", 1}}}).error, error_code::forbidden);
  now = at("2026-12-25T20:00:00Z");
  EXPECT_TRUE(send_as("sol", "cy", grant{{{"gold", 1000}}}).ok());
}

TEST_F(Budget, HoldsInABurst) {
  std::vector<request> burst;
  while (burst.size() < 200)
    burst.push_back(signed_by("sol", make(std::to_string(burst.size()), grant{{{"gold", 100}}})));
  const auto results = send_all(burst);
  EXPECT_EQ(count(results, error_code::none), 10);
  EXPECT_EQ(count(results, error_code::forbidden), 190);
}

TEST_F(Budget, AResendCostsNothingAndReplaysWhenNoneIsLeft) {
  const auto all_of_it = signed_by("sol", make("ann", grant{{{"gold", 1000}}}));
  EXPECT_TRUE(send(all_of_it).ok());
  EXPECT_TRUE(send(all_of_it).replayed);
}

TEST_F(Budget, NoQuantityBatchOrConversionGetsRoundIt) {
  EXPECT_EQ(send_as("sol", "ann", reward{"match_win", "match-1", 200'000}).error, error_code::forbidden);
  const request step{.op = grant{{{"gold", 600}}}};
  EXPECT_EQ(send_as("sol", "ann", batch{{step, step}}).error, error_code::forbidden);
  EXPECT_EQ(send_as("sol", "ann", grant{{{"hero_a", 2}}}).error, error_code::forbidden);
  EXPECT_EQ(send_as("sol", "ann", grant{.new_items = {{"blade"}}}).error, error_code::forbidden);
  EXPECT_EQ(holdings("ann"), (amounts{{"stamina", 120}}));
  EXPECT_TRUE(send_as("sol", "ann", grant{{{"gold", 1000}}}).ok());
}

}  // namespace
}  // namespace bursar::test
