#include <gmock/gmock.h>

#include "tests/support/game.hpp"

namespace bursar::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

class HistoryFilter : public Game {
 protected:
  /// From every page.
  std::vector<std::string> ops_in(history page) {
    std::vector<std::string> ops;
    pages = 0;
    do {
      const auto read = send("mira", page);
      EXPECT_TRUE(read.ok()) << read.message;
      for (const auto& each : read.transactions) ops.push_back(each.result.op);
      page.before = read.next;
      ++pages;
    } while (page.before);
    return ops;
  }

  int pages = 0;
};

TEST_F(HistoryFilter, AnAssetFindsAllThatBearsOnIt) {
  give("mira", {{"gold", 100}, {"ticket", 10}});
  buy("mira", "potion");
  send("mira", capture{.of = send("mira", hold{{{"gold", 5}}}).transaction, .spend = true});
  buy("mira", "sword");
  send("mira", reward{"daily_login"});
  send("mira", edit{.item = forge("mira").id, .data = "gold"});
  EXPECT_THAT(ops_in({.asset = "gold"}), ElementsAre("capture", "hold", "purchase", "grant"));
  EXPECT_THAT(ops_in({.limit = 1, .include_refused = true, .asset = "gold"}),
              ElementsAre("purchase", "capture", "hold", "purchase", "grant"));
  EXPECT_THAT(ops_in({.asset = "ticket"}), ElementsAre("reward", "grant"));
  EXPECT_THAT(ops_in({.asset = "blade"}), ElementsAre("edit", "grant"));
  EXPECT_THAT(ops_in({.asset = "gems"}), ElementsAre("reward"));
  EXPECT_EQ(send("mira", history{.asset = "glod"}).error, error_code::unknown_asset);
}

TEST_F(HistoryFilter, AnAssetsIdIsOnlyText) {
  open(R"(assets = { 'a"%\' = {}, a = {} })");
  give("mira", {{R"(a"%\)", 2}});
  give("mira", {{"a", 1}});
  send("mira", spend{{{R"(a"%\)", 1}}});
  EXPECT_THAT(ops_in({.asset = R"(a"%\)"}), ElementsAre("spend", "grant"));
  EXPECT_THAT(ops_in({.asset = "a"}), ElementsAre("grant"));
}

TEST_F(HistoryFilter, APeriodHasItsStartAndNotItsEndEvenIfTheClockWentBack) {
  const auto start = now.load();
  give("mira", {{"gold", 100}});
  wait(1h);
  buy("mira", "potion");
  wait(-2h);
  send("mira", spend{{{"gold", 1}}});
  EXPECT_THAT(ops_in({.since = start}), ElementsAre("spend", "purchase", "grant"));
  EXPECT_THAT(ops_in({.since = start, .until = start + 1h}), ElementsAre("grant"));
  EXPECT_THAT(ops_in({.ops = {"spend", "purchase"}, .since = start + 1h}), ElementsAre("spend", "purchase"));
  EXPECT_EQ(send("mira", history{.since = start, .until = start - 1ms}).error, error_code::bad_request);
  EXPECT_EQ(send("mira", history{.ops = {"steal"}}).error, error_code::bad_request);
}

TEST_F(HistoryFilter, ItSeesWritesThatShareItsRound) {
  const auto results = send_all({make("mira", grant{{{"gold", 9}}}), make("mira", grant{{{"potion", 1}}}),
                                 make("mira", history{.limit = 1, .asset = "gold"})});
  EXPECT_EQ(results[2].transactions.at(0).result.transaction, results[0].transaction);
}

TEST_F(HistoryFilter, APageOfALongHistoryIsShortAndGoesOn) {
  constexpr std::size_t steps = 128;
  constexpr std::int64_t batches = 70;
  give("mira", {{"potion", 1}});
  for (std::int64_t sent = 0; sent < batches; ++sent)
    send("mira", batch{std::vector(steps, request{.op = grant{{{"gold", 1}}}})});
  const auto last = send("mira", spend{{{"potion", 1}}});
  EXPECT_THAT(ops_in({.asset = "potion"}), ElementsAre("spend", "grant"));
  EXPECT_EQ(pages, 2);
  EXPECT_THAT(ops_in({.after_version = last.version - 2}), ElementsAre("spend", "grant"));
  EXPECT_EQ(pages, 1);
  EXPECT_THAT(ops_in({.ops = {"spend"}, .after_version = last.version}), IsEmpty());
  EXPECT_EQ(ops_in({.limit = 500, .after_version = 1}).size(), steps * batches + 1);
}

using BalanceOnly = Game;

TEST_F(BalanceOnly, LeavesOutOtherAssetsEverywhere) {
  open(sample_catalog());
  give("mira", {{"gold", 9}, {"gems_free", 1}, {"coupon", 2}});
  buy("mira", "battle");
  send("mira", hold{{{"gold", 1}, {"coupon", 1}}});
  const auto read = send("mira", balance{.only = {"gold", "gems", "sword"}});
  EXPECT_EQ(read.balances, (amounts{{"gold", 8}, {"gems_free", 11}}));
  EXPECT_EQ(read.on_hold, (amounts{{"gold", 1}}));
  EXPECT_THAT(read.expiring, IsEmpty());
  EXPECT_THAT(read.next_regen, IsEmpty());
  EXPECT_EQ(send("mira", balance{.only = {"glod"}}).error, error_code::unknown_asset);
}

using LookupById = Game;

TEST_F(LookupById, FindsEachSideAndLeadsFromAStepToItsBatch) {
  give("mira", {{"gold", 9}});
  const auto whole =
      send("house", batch{{{.account = "mira", .op = transfer{{{"mira", "jun", {{"gold", 2}}}}}}}});
  const lookup step{.transaction = whole.steps.at(0).transaction};
  const auto side = send("jun", step).transactions.at(0).result;
  EXPECT_EQ(side.changes, (amounts{{"gold", 2}}));
  EXPECT_EQ(send(side.batch_account, lookup{.transaction = side.batch}).transactions.at(0).result.key,
            whole.key);
  EXPECT_FALSE(send("sol", step).found());
  EXPECT_FALSE(send("mira", lookup{.transaction = "nonsense"}).found());
}

}  // namespace
}  // namespace bursar::test
