// The `plus` of a `regen`.
#include "tests/economy/season_fixture.hpp"

namespace bursar::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class Tank : public Season {
 protected:
  Tank()
      : Season(R"(
          assets.gold = {}
          assets.stamina = { max = 500, regen = { every = "1m", amount = 1, up_to = 10, plus = "tank" } }
          assets.tank = { tradable = true }
        )") {
    give("ann", {{"gold", 1}});
  }

  amount stamina_after(std::chrono::minutes time, const std::string& account = "ann") {
    wait(time);
    return has(account, "stamina");
  }
};

TEST_F(Tank, RaisesUpToFromWhenItIsGained) {
  wait(10h);
  give("ann", {{"tank", 20}});
  EXPECT_EQ(send("ann", balance{}).next_regen.at("stamina"), now.load() + 1min);
  EXPECT_EQ(stamina_after(0min), 10);
  EXPECT_EQ(stamina_after(5min), 15);
  EXPECT_EQ(stamina_after(10h), 30);
  EXPECT_EQ(has("bob", "stamina"), 10);
  give("ann", {{"tank", 9000}});
  EXPECT_EQ(stamina_after(100h), 500);
}

TEST_F(Tank, DoesntTakeThePlaceOfAnInitialAmount) {
  give("ann", {{"tank", 1}});
  const auto listing = succeed("ann", hold{{{"tank", 1}}, {}, 1min}).transaction;
  change({{"assets.gold = {}", R"(assets.gold = {}
    assets.mana = { initial = 4, regen = { every = "1h", amount = 1, up_to = 10, plus = "tank" } })"}});
  wait(2min);
  EXPECT_EQ(send("ann", release{listing}).error, error_code::hold_expired);
  import_lines(*economy, std::array<std::string, 1>{R"({"account":"old","balances":{"tank":5}})"});
  EXPECT_EQ(std::pair(has("ann", "mana"), has("old", "mana")), std::pair(amount{4}, amount{15}));
}

TEST_F(Tank, KeepsThePartOfAPeriodThatHasPassed) {
  succeed("ann", spend{{{"stamina", 5}}});
  wait(40s);
  give("ann", {{"tank", 1}});
  wait(20s);
  EXPECT_EQ(has("ann", "stamina"), 6);
}

TEST_F(Tank, NoWayOfGettingItCountsBackwards) {
  give("bob", {{"tank", 40}});
  give("guest", {{"tank", 20}});
  const amounts some{{"tank", 20}};
  const auto mail = succeed("bob", hold{some}).transaction;
  wait(10h);
  succeed("bob", transfer{{{"bob", "ann", some}}});
  EXPECT_EQ(stamina_after(1min), 11);
  wait(10h);
  succeed("bob", capture{mail, "ann"});
  EXPECT_EQ(stamina_after(1min), 31);
  wait(10h);
  link("guest", "ann");
  EXPECT_EQ(stamina_after(1min), 51);
}

TEST_F(Tank, CountsUntilItLeavesAndNotWhileOnHold) {
  give("ann", {{"tank", 20}});
  wait(5min);
  succeed("ann", hold{{{"tank", 20}}, {}, 1h});
  EXPECT_EQ(stamina_after(1h), 15);
  give("ann", {{"gold", 1}});
  EXPECT_EQ(stamina_after(2min), 17);
}

TEST_F(Tank, CountsForJustAsLongAsItLasted) {
  const auto original = edited({});
  for (const auto* terms :
       {R"(lasts = "7m")", R"(unique = true, lasts = "7m")", "expires = 2026-12-26T00:07:00Z"}) {
    now = at("2026-12-26T00:00:00Z");
    open(absl::StrReplaceAll(original, {{"tradable = true", terms}}));
    give("ann", {{"tank", 20}});
    EXPECT_EQ(stamina_after(10h), 17) << terms;
    succeed("ann", spend{{{"stamina", 17}}});
    EXPECT_EQ(stamina_after(10h), 10) << terms;
  }
}

TEST_F(Tank, ACatalogThatAddsOrDropsItActsFromThen) {
  give("ann", {{"gold", 19}});
  wait(10h);
  change({{R"(plus = "tank")", R"(plus = "gold")"}});
  EXPECT_EQ(stamina_after(3min), 13);
  change({{R"(, plus = "gold")", ""}});
  give("ann", {{"gold", 100}, {"tank", 100}});
  EXPECT_EQ(stamina_after(10h), 13);
}

TEST(TankCatalog, EachFaultHasItsLine) {
  const std::string start = "[assets.x]\nregen = { every = '1m', amount = 1, up_to = 9, plus = ";
  EXPECT_THAT(fault_in_catalog(start + "'y' }"),
              HasSubstr(R"(c.toml:2: assets.x.regen.plus: undeclared asset "y")"));
  EXPECT_THAT(fault_in_catalog(start + "'x' }"),
              HasSubstr("c.toml:2: assets.x.regen.plus: must be an asset that has no regen"));
}

}  // namespace
}  // namespace bursar::test
