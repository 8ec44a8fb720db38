#include "tests/economy/season_fixture.hpp"

namespace bursar::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class Initial : public Season {
 protected:
  Initial()
      : Season(R"(
          assets.gold = { initial = 500, tradable = true, ceiling.request = 400 }
          assets.gems = {}
          assets.sword = {}
          offers.sword = { price.gold = 200, grants.sword = 1 }
        )") {}
};

TEST_F(Initial, ShowsInAReadAndIsWrittenOnceWithTheFirstWrite) {
  const auto shown = send("ann", balance{});
  EXPECT_EQ(std::tie(shown.balances, shown.version), std::tuple(amounts{{"gold", 500}}, 0));
  EXPECT_EQ(buy("ann", "sword", 3).error, error_code::insufficient);
  auto first = make("ann", purchase{"sword"});
  first.expected_version = 0;
  EXPECT_EQ(send(first).changes, (amounts{{"gold", -200}, {"sword", 1}}));
  succeed("ann", spend{{{"gold", 300}}});
  EXPECT_EQ(has("ann", "gold"), 0);
  EXPECT_EQ(send("ann", history{.ops = {"initial"}}).transactions.size(), 1U);
  EXPECT_EQ(supply().at("gold").at("initial"), 500);
  EXPECT_EQ(send("ann", initial{}).error, error_code::bad_request);
}

TEST_F(Initial, TheOtherSideOfATransferHasItsOwn) {
  succeed("ann", transfer{{{"bob", "ann", {{"gold", 500}}}}});
  EXPECT_EQ(std::pair(has("ann", "gold"), has("bob", "gold")), std::pair(amount{1000}, amount{0}));
}

TEST_F(Initial, ANewOneIsOnlyForThoseWhoNeverHadTheAsset) {
  succeed("ann", refund{give("ann", {{"gems", 1}}).transaction});
  give("bob", {{"sword", 1}});
  change({{"assets.gems = {}", "assets.gems.initial = 7"}, {"initial = 500", "initial = 900"}});
  EXPECT_EQ(holdings("ann"), (amounts{{"gold", 500}}));
  EXPECT_EQ(holdings("bob"), (amounts{{"gems", 7}, {"gold", 500}, {"sword", 1}}));
  move_everyone();
  EXPECT_EQ(holdings("ann"), (amounts{{"gold", 500}}));
  EXPECT_EQ(has("bob", "gems"), 7);
  EXPECT_EQ(has("new", "gold"), 900);
}

TEST_F(Initial, MergingGuestsDoesntMultiplyIt) {
  EXPECT_EQ(link("untouched").discarded, (amounts{{"gold", 500}}));
  give("earner", {{"gold", 120}});
  succeed("spender", purchase{"sword"});
  link("spender", "earner");
  change({{"initial = 500", "initial = 50"}});
  move_everyone();
  link("earner");
  EXPECT_EQ(holdings("main"), (amounts{{"gold", 620}, {"sword", 1}}));
}

TEST_F(Initial, AMergeLeavesOnlyWhatTimeHasLeftOfIt) {
  change({{"assets.gems = {}", R"(assets.gems = {}
    assets.pass = { initial = 3, lasts = "1d", extends = true }
    assets.token = { initial = 70, expires = 2037-01-01T00:00:00Z, becomes.gems = 10 })"}});
  now = at("2036-12-31T00:00:00Z");
  succeed("spender", spend{{{"token", 70}}});
  succeed("saver", spend{{{"token", 10}}});
  wait(48h);
  give("spender", {{"gems", 700}, {"pass", 30}});
  EXPECT_EQ(link("spender").discarded, (amounts{{"gold", 500}, {"pass", 1}}));
  wait(24h);
  give("saver", {{"gems", 50}, {"pass", 30}});
  move_everyone();
  EXPECT_EQ(link("saver").discarded, (amounts{{"gems", 600}, {"gold", 500}}));
}

TEST_F(Initial, AnImportedAccountHasJustWhatItsLineSays) {
  import_lines(*economy, std::array<std::string, 2>{R"({"account":"poor"})",
                                                    R"({"account":"guest","balances":{"gold":30}})"});
  EXPECT_EQ(has("poor", "gold"), 0);
  link("guest", "poor");
  EXPECT_EQ(has("poor", "gold"), 30);
}

TEST_F(Initial, AnAssetThatRegeneratesStartsThere) {
  change(
      {{"assets.gems = {}", R"(assets.gems = { initial = 3, regen = { every = "1m", amount = 1, up_to = 9 } }
                                  assets.mana = { initial = 0, regen = { every = "1m", amount = 1, up_to = 9 } })"}});
  give("ann", {{"sword", 1}});
  wait(2min);
  EXPECT_EQ(std::pair(has("ann", "gems"), has("ann", "mana")), std::pair(amount{5}, amount{2}));
}

TEST(InitialCatalog, EachFaultHasItsLine) {
  for (const auto* terms : {"unique = true", "paid = true", "max = 4"})
    EXPECT_THAT(fault_in_catalog(std::string{"[assets.x]\ninitial = 5\n"} + terms),
                HasSubstr("c.toml:2: assets.x.initial"));
}

TEST_F(Initial, AMergeLeavesTheTrialOfAPassAndNotWhatWasBought) {
  change({{"assets.gems = {}", R"(assets.gems = {}
    assets.pass = { initial = 1, lasts = "30d", extends = true })"}});
  give("main", {{"gems", 1}});
  wait(std::chrono::days{31});
  give("guest", {{"gems", 1}});
  wait(std::chrono::days{29});
  give("guest", {{"pass", 1}});
  link();
  EXPECT_EQ(send("main", balance{}).expiring.at("pass").back().at, now.load() + std::chrono::days{30});
}

}  // namespace
}  // namespace bursar::test
