#include "tests/support/game.hpp"

namespace bursar::test {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view with_ceilings = R"(
  accounts.uncapped = ["house"]
  assets.gold = { tradable = true, ceiling = { request = 600, account = 1000, per = "1h" } }
  assets.gems = { paid = true, ceiling = { account = 10, per = "day" } }
  assets.stamina = { regen = { every = "1m", amount = 1, up_to = 120 }, ceiling.request = 5 }
  assets.hero = { max = 1, overflow = { gold = 400 } }
  assets.blade = { unique = true, ceiling.request = 2 }
  assets.token = {}
  tables.chest.entries.little = { weight = 1000000, grants = { gold = 1 } }
  tables.chest.entries.jackpot = { weight = 1, grants = { gold = 500 } }
  tables.banner.entries.hero = { weight = 1, grants = { hero = 1 } }
  offers.chest = { price = {}, draws = { chest = 1 }, profitable = true }
  offers.banner = { price = {}, draws = { banner = 1 }, profitable = true }
  offers.pile = { price = { token = 1 }, grants = { gold = 500 }, limit = { count = 3, per = "day" } }
  offers.gamble = { price = { gold = 400 }, draws = { chest = 2 }, profitable = true }
  offers.interest = { price = { gold = 1000 }, grants = { gold = 1100 }, profitable = true }
  rewards.win.grants = { gold = 100 }
  rewards.pack = { grants = { gems = 100, gold = 5000 }, exclusive = true }
)";

class Ceiling : public Game {
 protected:
  Ceiling() : Game(with_ceilings) {}

  result grant_ann(const amounts& assets) { return send("ann", grant{assets}); }
  error_code gold(amount units) { return grant_ann({{"gold", units}}).error; }

  void fill() {
    ASSERT_EQ(gold(500), error_code::none);
    ASSERT_EQ(gold(500), error_code::none);
  }

  static constexpr auto reached = error_code::ceiling_reached;
};

TEST_F(Ceiling, BoundsARequestAndAPeriodOfOneAccount) {
  auto details = grant_ann({{"gold", 601}}).details;
  EXPECT_EQ(std::tuple(details.asset, details.needed, details.left, details.resets_at),
            std::tuple("gold", 601, 600, std::nullopt));
  const auto first = now.load();
  EXPECT_EQ(gold(600), error_code::none);
  wait(59min);
  EXPECT_TRUE(send("ann", spend{{{"gold", 600}}}).ok());
  details = grant_ann({{"gold", 401}}).details;
  EXPECT_EQ(std::tuple(details.needed, details.left, details.resets_at), std::tuple(401, 400, first + 1h));
  EXPECT_EQ(gold(400), error_code::none);
  EXPECT_EQ(gold(1), reached);
  EXPECT_TRUE(give("bo", {{"gold", 600}}).ok());
  wait(1min);
  fill();
  EXPECT_EQ(gold(1), reached);
}

TEST_F(Ceiling, HoldsInABurstAndARefusedRewardCanBeClaimedLater) {
  std::vector<request> burst;
  while (burst.size() < 50) burst.push_back(make("ann", reward{"win", std::to_string(burst.size())}));
  EXPECT_EQ(count(send_all(burst), reached), 40);
  EXPECT_TRUE(send(burst.front()).replayed);
  EXPECT_EQ(send("ann", history{.limit = 1, .include_refused = true}).transactions.at(0).result.error,
            reached);
  wait(1h);
  EXPECT_TRUE(send(burst.back()).ok());
  EXPECT_EQ(holdings("ann").at("gold"), 1100);
}

TEST_F(Ceiling, NoOpQuantityBatchOrConversionGetsRoundIt) {
  const request step{.op = grant{{{"gold", 400}}}};
  EXPECT_EQ(send("ann", batch{{step, {.op = spend{{{"gold", 400}}}}, step}}).error, reached);
  EXPECT_EQ(send("ann", reward{"win", "match", 7}).error, reached);
  EXPECT_EQ(send("ann", adjust{{{"gold", 601}}}).error, reached);
  EXPECT_EQ(grant_ann({{"hero", 3}}).error, reached);
  EXPECT_EQ(send("ann", grant{{{"blade", 2}}, {{"blade"}}}).error, reached);
  EXPECT_TRUE(grant_ann({{"hero", 2}, {"token", 9}}).ok());
  EXPECT_TRUE(buy("ann", "pile").ok());
  EXPECT_EQ(buy("ann", "pile").error, reached);
  EXPECT_EQ(buy("ann", "banner").error, reached);
  EXPECT_EQ(holdings("ann").at("gold"), 900);
}

TEST_F(Ceiling, ADrawIsJudgedByItsMostAndCountedByItsRoll) {
  EXPECT_EQ(gold(499), error_code::none);
  EXPECT_EQ(buy("ann", "chest", 2).details.needed, 1000);
  EXPECT_EQ(buy("ann", "chest").changes.at("gold"), 1);
  EXPECT_EQ(buy("ann", "chest").changes.at("gold"), 1);
  const auto refused = buy("ann", "chest");
  EXPECT_EQ(std::tuple(refused.error, refused.details.needed, refused.details.left),
            std::tuple(reached, 500, 499));
  EXPECT_TRUE(refused.draws.empty());
}

TEST_F(Ceiling, APriceInTheSameAssetIsTakenOffWhatCouldBeMade) {
  EXPECT_EQ(buy("ann", "interest").error, error_code::insufficient);
  ASSERT_TRUE(send(forced("ann", grant{{{"gold", 5000}}})).ok());
  EXPECT_TRUE(buy("ann", "gamble").ok());
  EXPECT_EQ(buy("ann", "gamble", 2).details.needed, 1200);
}

TEST_F(Ceiling, RanksAfterALimitAndBeforeALackOfFunds) {
  fill();
  EXPECT_EQ(buy("ann", "pile").error, reached);
  EXPECT_EQ(buy("ann", "pile", 4).error, error_code::limit_reached);
}

TEST_F(Ceiling, MovesRefundsRegenerationForceAndPaymentsPassAndAreNotCounted) {
  const auto passing = [&](const std::string& receipt) {
    ASSERT_TRUE(give("house", {{"gold", 9000}}).ok());
    EXPECT_TRUE(send("ann", transfer{{{"house", "ann", {{"gold", 9000}}}}}).ok());
    EXPECT_TRUE(send("ann", refund{send("ann", spend{{{"gold", 2000}}}).transaction}).ok());
    EXPECT_TRUE(send("ann", release{send("ann", hold{{{"gold", 2000}}}).transaction}).ok());
    EXPECT_TRUE(send(forced("ann", grant{{{"gold", 2000}}})).ok());
    EXPECT_TRUE(send("ann", reward{"pack", receipt, 1, payment{"JPY", 1600, "apple"}}).ok());
    EXPECT_TRUE(send("ann", spend{{{"stamina", 10}}}).ok());
    wait(10min);
  };
  passing("first");
  fill();
  passing("second");
  EXPECT_EQ(gold(1), reached);
  EXPECT_EQ(holdings("ann").at("stamina"), 120);
}

TEST_F(Ceiling, WhatWasMadeEarlierGetsNoBatchWithAPaymentRefused) {
  fill();
  const request receipt{.op = reward{"pack", "receipt", 1, payment{"JPY", 1600, "apple"}}};
  EXPECT_TRUE(send("ann", batch{{receipt, {.op = grant{{{"gold", 50}}}}}}).ok());
}

TEST_F(Ceiling, WhatPaysADebtWasMadeToo) {
  const auto loan = send(forced("ann", grant{{{"gold", 5000}}}));
  send("ann", spend{{{"gold", 5000}}});
  ASSERT_TRUE(send("ann", refund{.of = loan.transaction, .debt = true}).ok());
  fill();
  EXPECT_EQ(gold(1), reached);
}

TEST_F(Ceiling, CountsOutlastMemoryAlsoWhenTheRowCannotHoldThemAll) {
  std::string catalog;
  std::vector<std::string> assets;
  while (assets.size() < 30) {
    catalog += "assets." + assets.emplace_back(std::string(50, 'a') + std::to_string(assets.size())) +
               ".ceiling = { account = 2, per = \"day\" }\n";
  }
  reopen([](settings& chosen) { chosen.max_resident_accounts = 0; }, catalog);
  for (const auto due : {error_code::none, error_code::none, reached}) {
    for (const auto& asset : assets) EXPECT_EQ(grant_ann({{asset, 1}}).error, due);
  }
}

TEST(CeilingTerms, AWrongOneIsNamed) {
  for (const auto* terms : {"{}", "{ account = 5 }", "{ request = -1 }", "{ request = 1, each = 2 }", "7"})
    EXPECT_NE(fault_in_catalog(std::string{"assets.gold.ceiling = "} + terms).find("ceiling"),
              std::string::npos)
        << terms;
}

}  // namespace
}  // namespace bursar::test
