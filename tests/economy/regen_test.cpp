#include <gmock/gmock.h>

#include "tests/support/game.hpp"

namespace bursar::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::StartsWith;

std::string stamina_with(const std::string& regen) {
  return "assets.gold.tradable = true\npools.energy = [\"stamina\"]\n[assets.stamina]\n" + regen;
}

const std::string usual = stamina_with(R"(regen = { every = "6m", amount = 1, up_to = 120 })");

class Regen : public Game {
 protected:
  Regen() : Game(usual) { now = at("2027-01-01T00:00:00Z"); }

  amount stamina(const std::string& account = "ann") { return holdings(account)["stamina"]; }
  result use(amount units, const std::string& account = "ann") {
    return send(account, spend{{{"stamina", units}}});
  }

  std::vector<std::string> ops() {
    std::vector<std::string> oldest_first;
    for (const auto& each : send("ann", history{}).transactions)
      oldest_first.insert(oldest_first.begin(), each.result.op);
    return oldest_first;
  }
};

TEST_F(Regen, PartOfAPeriodSurvivesASpend) {
  EXPECT_EQ(use(100).balances, (amounts{{"stamina", 20}}));
  wait(15min);
  EXPECT_EQ(use(23).error, error_code::insufficient);
  EXPECT_EQ(use(22).changes, (amounts{{"stamina", -22}}));
  wait(3min - 1ms);
  const auto empty = send("ann", balance{});
  EXPECT_EQ(empty.balances, amounts{});
  EXPECT_EQ(empty.next_regen.at("stamina"), at("2027-01-01T00:18:00Z"));
  wait(1ms);
  EXPECT_EQ(stamina(), 1);
  wait(10'000h);
  EXPECT_EQ(stamina(), 120);
  EXPECT_TRUE(send("ann", balance{}).next_regen.empty());
}

TEST_F(Regen, OnlyAnOkWriteStoresWhatTimeHasDone) {
  EXPECT_EQ(stamina(), 120);
  EXPECT_EQ(use(121).version, 0);
  EXPECT_THAT(ops(), ElementsAre());
  ASSERT_TRUE(use(10).ok());
  wait(12min);
  const auto seen = send("ann", balance{});
  EXPECT_EQ(seen.version, 2);
  auto gift = make("ann", grant{{{"gold", 1}}});
  gift.expected_version = seen.version;
  const auto given = send(gift);
  EXPECT_EQ(std::tie(given.changes, given.version), std::tuple(amounts{{"gold", 1}}, 4));
  EXPECT_THAT(ops(), ElementsAre("regen", "spend", "regen", "grant"));
  const auto regained = send("ann", history{}).transactions.at(1).result;
  EXPECT_EQ(std::tie(regained.key, regained.changes), std::tuple("", amounts{{"stamina", 2}}));
  EXPECT_EQ(send("ann", refund{regained.transaction}).error, error_code::not_refundable);
}

TEST_F(Regen, AClockSetBackGivesNothingTwice) {
  use(120);
  wait(1h);
  ASSERT_TRUE(use(10).ok());
  wait(-30min);
  EXPECT_EQ(stamina(), 0);
  give("ann", {{"stamina", 200}});
  use(200);
  wait(35min);
  EXPECT_EQ(stamina(), 0);
  wait(1min);
  EXPECT_EQ(stamina(), 1);
}

TEST_F(Regen, TwoBattlesAtOnceShareWhatHasComeBack) {
  use(120);
  wait(1h);
  const spend battle{{{"stamina", 10}}};
  EXPECT_EQ(count(send_all({make("ann", battle), make("ann", battle)}), error_code::insufficient), 1);
}

TEST_F(Regen, ARefillMayPassUpToAndTimeAtTheTopDoesntCount) {
  EXPECT_EQ(give("ann", {{"stamina", 60}}).balances, (amounts{{"stamina", 180}}));
  wait(65min);
  EXPECT_EQ(use(70).balances, (amounts{{"stamina", 110}}));
  wait(6min - 1ms);
  EXPECT_EQ(stamina(), 110);
  wait(1ms);
  EXPECT_EQ(stamina(), 111);
}

TEST_F(Regen, ANewRegenCountsFromItsPublication) {
  open(stamina_with(""));
  for (const auto* account : {"ann", "bo"}) give(account, {{"stamina", 10}});
  use(10, "bo");
  give("cy", {{"gold", 1}});
  wait(24h);
  economy->publish_catalog(usual);
  wait(30min);
  EXPECT_EQ(economy->publish_catalog(usual), 2);
  EXPECT_EQ(stamina(), 15);
  EXPECT_EQ(stamina("bo"), 5);
  EXPECT_EQ(stamina("cy"), 120);
}

TEST_F(Regen, TimeDoesntCountForWhatWasOnHold) {
  open(stamina_with(""));
  give("ann", {{"stamina", 120}});
  const auto held = send("ann", hold{{{"stamina", 120}}});
  economy->publish_catalog(usual);
  wait(24h);
  ASSERT_TRUE(send("ann", capture{.of = held.transaction, .spend = true}).ok());
  EXPECT_EQ(stamina(), 0);
}

TEST_F(Regen, APublicationReplacesOneFromAClockThatWasAhead) {
  use(120);
  const auto today = now.exchange(at("2036-01-01T00:00:00Z"));
  economy->publish_catalog(stamina_with(R"(regen = { every = "1h", amount = 1, up_to = 120 })"));
  now = today;
  economy->publish_catalog(stamina_with(R"(regen = { every = "1m", amount = 1, up_to = 120 })"));
  wait(1h);
  EXPECT_EQ(stamina(), 60);
}

TEST_F(Regen, AnAccountThatOnlyOwnsABatchGetsNone) {
  ASSERT_TRUE(send("ann", batch{{{.account = "bo", .op = grant{{{"gold", 1}}}}}}).ok());
  EXPECT_THAT(ops(), ElementsAre());
}

TEST_F(Regen, EachRateAppliesToItsOwnTime) {
  use(120);
  wait(63min);
  economy->publish_catalog(stamina_with(R"(regen = { every = "6m", amount = 2, up_to = 120 })"));
  wait(3min);
  EXPECT_EQ(stamina(), 12);
  economy->publish_catalog(stamina_with(""));
  wait(24h);
  EXPECT_EQ(use(12).balances, (amounts{{"stamina", 0}}));
  EXPECT_EQ(stamina("bo"), 0);
  economy->publish_catalog(stamina_with(R"(regen = { every = "1m", amount = 1, up_to = 5 })"));
  wait(1h);
  economy->publish_catalog(usual);
  wait(6min);
  EXPECT_EQ(stamina(), 6);
}

TEST_F(Regen, ResetMendsASpendUnderAWrongClock) {
  const auto today = now.exchange(at("2036-01-01T00:00:00Z"));
  use(120);
  now = today;
  ASSERT_TRUE(send("ann", reset{.regen = "stamina"}).ok());
  wait(6min);
  EXPECT_EQ(stamina(), 1);
  EXPECT_EQ(send("ann", reset{.regen = "gold"}).status, status::invalid);
}

TEST_F(Regen, ItStaysWithItsAccountAndNobodySendsIt) {
  EXPECT_EQ(send("ann", hold{{{"stamina", 1}}}).status, status::invalid);
  EXPECT_EQ(send("ann", hold{{{"energy", 1}}}).status, status::invalid);
  EXPECT_EQ(send("ann", transfer{{{"ann", "bo", {{"stamina", 1}}}}}).error, error_code::not_tradable);
  EXPECT_EQ(send("ann", regen{}).status, status::invalid);
  EXPECT_EQ(send("ann", batch{{{.op = expire{}}}}).status, status::invalid);
}

TEST(CatalogFile, NamesTheLineOfBadTiming) {
  const std::string regen = "regen = { every = \"6m\", amount = 1, up_to = 120 }\n";
  for (const auto& [fields, fault] : std::map<std::string, std::string>{
           {regen + "tradable = true", "3: assets.a.tradable: an asset with regen or extends can't"},
           {regen + "max = 100", "2: assets.a.regen.up_to: must not be past"},
           {regen + "lasts = \"1d\"", "1: assets.a: can be only one of"},
           {"unique = true\nexpires = 2030-01-01T00:00:00Z", "1: assets.a: can be only one of"},
           {"lasts = 30", "2: assets.a.lasts: must be a whole number with s, m, h or d"},
           {"extends = true", "2: assets.a.extends: needs lasts"}})
    EXPECT_THAT(fault_in_catalog("[assets.a]\n" + fields), StartsWith("c.toml:" + fault));
}

}  // namespace
}  // namespace bursar::test
