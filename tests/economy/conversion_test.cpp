// An asset that `becomes` others.
#include <random>

#include <absl/strings/str_replace.h>

#include "tests/economy/moves_fixture.hpp"

namespace bursar::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::string_view event_catalog = R"(
  assets.gold = { tradable = true, max = 1000 }
  assets.sword = {}
  assets.gems.paid = true
  assets.token = { tradable = true, expires = 2027-01-01T00:00:00Z, becomes = { gold = 10 } }
  assets.ribbon = { expires = 2026-12-30T00:00:00Z, becomes = { token = 2, sword = 1 } }
  offers.sword = { price.token = 20, grants.sword = 1 }
  rewards.win.grants.token = 5
  rewards.pack = { grants = { gems = 10, token = 40 }, exclusive = true }
)";

class Conversion : public Moves {
 protected:
  Conversion() { open(event_catalog); }

  void wait_a_year() { wait(std::chrono::days{365}); }

  static std::string event_with(std::string_view old_text, std::string_view new_text) {
    return absl::StrReplaceAll(std::string{event_catalog}, {{std::string{old_text}, std::string{new_text}}});
  }
};

TEST_F(Conversion, TokensInHandAndOnHoldAreGoldAYearLater) {
  give("mira", {{"token", 35}});
  const auto open_hold = succeed("mira", hold{.assets = {{"token", 7}}});
  succeed("mira", hold{.assets = {{"token", 3}}, .lasts = 720h});
  now = at("2026-12-31T23:59:59.999Z");
  EXPECT_EQ(holdings("mira"), (amounts{{"token", 25}}));
  wait_a_year();
  EXPECT_EQ(holdings("mira"), (amounts{{"gold", 350}}));
  succeed("mira", spend{{{"gold", 1}}});
  EXPECT_EQ(send("mira", capture{.of = open_hold.transaction, .to = "noah"}).error, error_code::insufficient);
  succeed("mira", release{open_hold.transaction});
  succeed("mira", spend{{{"gold", 1}}});
  EXPECT_EQ(holdings("mira"), (amounts{{"gold", 348}}));
  EXPECT_EQ(supply()["token"], (amounts{{"grant", 35}, {"expire", -35}}));
  EXPECT_EQ(supply()["gold"], (amounts{{"expire", 350}, {"spend", -2}}));
}

TEST_F(Conversion, ItGoesOnThroughAnAssetThatHasExpiredTooAndPassesACap) {
  give("mira", {{"ribbon", 3}, {"token", 1}, {"gold", 1000}});
  wait_a_year();
  succeed("mira", spend{{{"sword", 1}}});
  EXPECT_EQ(holdings("mira"), (amounts{{"gold", 1070}, {"sword", 2}}));
  EXPECT_EQ(send("mira", history{.ops = {"expire"}}).transactions.at(0).result.converted,
            (amounts{{"token", 7}}));
}

TEST_F(Conversion, WhatIsGivenAfterTheEventIsDiscarded) {
  wait_a_year();
  EXPECT_EQ(succeed("mira", reward{"win", "m"}).discarded, (amounts{{"token", 5}}));
  EXPECT_EQ(holdings("mira"), amounts{});
}

TEST_F(Conversion, ARefundTakesWhatTheUnitsBecameAndReturnsWhatAPriceWouldHave) {
  const auto won = succeed("mira", reward{"win", "m", 7});
  const auto bought = succeed("mira", purchase{"sword"});
  wait_a_year();
  EXPECT_EQ(send("mira", refund{won.transaction}).error, error_code::insufficient);
  EXPECT_EQ(succeed("mira", refund{.of = won.transaction, .quantity = 2}).changes, (amounts{{"gold", -100}}));
  EXPECT_EQ(succeed("mira", refund{bought.transaction}).changes, (amounts{{"gold", 200}, {"sword", -1}}));
  EXPECT_EQ(succeed("mira", refund{won.transaction}).changes, (amounts{{"gold", -250}}));
  EXPECT_EQ(holdings("mira"), amounts{});
}

TEST_F(Conversion, TheRefundOfATradeOrACaptureMovesWhatTheyBecame) {
  give("mira", {{"token", 35}});
  const auto traded = succeed("mira", transfer{{{"mira", "noah", {{"token", 20}}}}});
  const auto held = succeed("mira", hold{.assets = {{"token", 10}}});
  const auto captured =
      succeed("mira", capture{.of = held.transaction, .to = "noah", .assets = amounts{{"token", 4}}});
  wait_a_year();
  for (const auto& each : {traded, captured})
    EXPECT_TRUE(send(forced("mira", refund{each.transaction})).ok());
  EXPECT_EQ(holdings("mira"), (amounts{{"gold", 350}}));
  EXPECT_EQ(holdings("noah"), amounts{});
}

TEST_F(Conversion, ChargebacksBeforeAndAfterAddUpAndADebtConvertsToo) {
  pay_for("mira", "r", 1000, "pack");
  succeed("mira", spend{{{"token", 35}}});
  notify("r", 500);
  EXPECT_EQ(owes("mira"), (amounts{{"token", 15}}));
  wait_a_year();
  EXPECT_EQ(owes("mira"), (amounts{{"gold", 150}}));
  give("mira", {{"gold", 200}});
  EXPECT_EQ(notify("r").changes, (amounts{{"gems", -5}, {"gold", -50}}));
  EXPECT_EQ(owes("mira"), (amounts{{"gold", 150}}));
  notify("r", 0);
  EXPECT_EQ(holdings("mira"), (amounts{{"gems", 10}, {"gold", 250}}));
  EXPECT_EQ(owes("mira"), amounts{});
}

TEST_F(Conversion, AMergeAndAMoveConvertOnce) {
  give("guest", {{"token", 5}});
  give("idle", {{"token", 2}});
  give("main", {{"token", 30}});
  succeed("main", hold{.assets = {{"token", 10}}});
  pay_for("main", "r", 1000, "pack");
  notify("r", 250);
  wait_a_year();
  link();
  EXPECT_EQ(has("main", "gold"), 650);
  notify("r", 500);
  const auto lines = export_lines(*economy);
  audit_the_books();
  open(event_catalog);
  import_lines(*economy, lines);
  succeed("main", release{send("main", holds{}).holds.at(0).transaction});
  EXPECT_EQ(has("main", "gold"), 550);
  EXPECT_EQ(has("idle", "gold"), 20);
  EXPECT_EQ(notify("r").changes.at("gold"), -200);
}

/// The twin game has 10 gold wherever the other has a token.
TEST_F(Conversion, AnyHistoryEndsAsIfTheTokensHadBeenGoldAllAlong) {
  const auto play = [this](std::uint64_t seed, bool has_tokens) {
    const auto start = at("2026-12-25T09:00:00Z");
    const auto pack = has_tokens ? "token = 40" : "gold = 400";
    now = start;
    open(absl::StrReplaceAll(event_with("token = 40", pack), {{", max = 1000", ""}}));
    std::mt19937_64 random{seed};
    std::vector<result> written;
    std::vector<error_code> outcomes;
    for (int step = 0; step < 60; ++step) {
      if (step == 30) wait_a_year();
      const std::string account = random() % 2 == 0 ? "a" : "b";
      const auto units = static_cast<amount>(1 + random() % 30);
      const auto goods = has_tokens && step < 30 ? amounts{{"token", units}} : amounts{{"gold", 10 * units}};
      const auto source = std::to_string(random() % 3);
      const auto way = random() % 3;
      const auto earlier = written.empty() ? result{.account = account, .transaction = "none"}
                                           : written[random() % written.size()];
      const std::array<std::function<result()>, 6> deeds{
          [&] { return give(account, goods); },
          [&] { return send(account, spend{goods}); },
          [&] {
            return send(account, transfer{{{account, account == "a" ? "b" : "a", goods}}});
          },
          [&] {
            return step < 30 ? send(account, reward{"pack", source, 1, payment{"JPY", 1000, "apple"}})
                             : give(account, goods);
          },
          [&] { return notify(source, 250 * (units % 5)); },
          [&] {
            return send(forced(earlier.account,
                               refund{.of = earlier.transaction, .partial = way == 1, .debt = way == 2}));
          }};
      const auto reply = deeds.at(random() % deeds.size())();
      outcomes.push_back(reply.error);
      if (reply.ok() && reply.op != "refund" && reply.op != "chargeback") written.push_back(reply);
    }
    audit_the_books();
    return std::tuple{outcomes, holdings("a"), holdings("b"), owes("a"), owes("b")};
  };
  for (std::uint64_t seed = 0; seed < 25; ++seed) EXPECT_EQ(play(seed, true), play(seed, false)) << seed;
}

TEST_F(Conversion, AnAssetIsRetiredByANewVersionAndItsRateIsThenFixed) {
  give("mira", {{"sword", 3}});
  const auto retiring = [](const char* rate) {
    return event_with("sword = {}",
                      std::string{"sword = { expires = 2027-02-01T00:00:00Z, becomes.gold = "} + rate + " }");
  };
  economy->publish_catalog(retiring("5"));
  economy->publish_catalog(retiring("7"));
  wait_a_year();
  EXPECT_THAT([&] { economy->publish_catalog(retiring("5")); },
              ThrowsMessage<error>(HasSubstr("what it becomes can't change")));
  EXPECT_EQ(has("mira", "gold"), 21);
}

TEST_F(Conversion, OneThatCouldLoopOrMakeMoneyIsRefused) {
  EXPECT_THAT(fault_in_catalog(event_with("gold = 10", "ribbon = 1")),
              HasSubstr("c.toml:5: assets.token.becomes.ribbon"));
  EXPECT_THAT(fault_in_catalog(event_with("gold = 10", "gems = 1")), HasSubstr("unique or paid"));
  EXPECT_THAT(fault_in_catalog(event_with("expires = 2027-01-01T00:00:00Z,", "")),
              HasSubstr("needs expires"));
  const auto selling = [](const char* price) {
    return std::string{event_catalog} + "offers.token = { grants.token = 1, price.gold = " + price + " }";
  };
  EXPECT_THAT([&] { economy->publish_catalog(selling("9")); },
              ThrowsMessage<error>(HasSubstr(R"(offer "token" makes "gold")")));
  economy->publish_catalog(selling("10"));
}

TEST_F(Conversion, APoolsPriceReturnsInPartsAtWhatEachPartIsWorth) {
  for (const auto* order : {R"("gold", "token")", R"("token", "gold")"}) {
    for (const amount gold : {10, 11}) {
      now = at("2026-12-25T09:00:00Z");
      open(fmt::format("{}pools.coins = [{}]\noffers.hat = {{ price.coins = 10, grants.sword = 1 }}",
                       event_catalog, order));
      give("mira", {{"gold", gold}, {"token", 20 - gold}});
      const auto bought = succeed("mira", purchase{"hat", 2}).transaction;
      succeed("mira", refund{.of = bought, .quantity = 1});
      wait_a_year();
      succeed("mira", refund{.of = bought});
      EXPECT_EQ(holdings("mira"), (amounts{{"gold", gold + 10 * (20 - gold)}})) << order;
      audit_the_books();
    }
  }
}

TEST_F(Conversion, AHoldMayReturnWhatHasExpiredPastADebt) {
  open(event_with(", becomes = { gold = 10 }", ""));
  succeed("mira", reward{"pack", "receipt"});
  const auto held = succeed("mira", hold{.assets = {{"token", 40}}}).transaction;
  EXPECT_EQ(notify("receipt").owed, (amounts{{"token", 40}}));
  wait_a_year();
  EXPECT_EQ(succeed("mira", release{held}).changes, (amounts{{"token", 40}}));
}

}  // namespace
}  // namespace bursar::test
