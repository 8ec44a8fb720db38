#include <gmock/gmock.h>

#include "tests/support/game.hpp"

namespace bursar::test {
namespace {

using namespace std::chrono_literals;
using expiries = std::vector<expiry>;

constexpr std::string_view season = R"(
  assets.gold = { tradable = true }
  assets.coupon = { lasts = "7d", tradable = true }
  assets.pass = { lasts = "30d", extends = true }
  assets.token = { expires = 2027-01-15T00:00:00Z, tradable = true }
  offers.pass = { price = {}, grants = { pass = 1 }, stock = 1000 }
  offers.tokens = { price = {}, grants = { token = 5 }, profitable = true }
  offers.prize = { price = { token = 2, coupon = 1 }, grants = { gold = 1 } }
  offers.renew = { price = { coupon = 5, gold = 1 }, grants = { coupon = 5 } }
  rewards.stipend = { grants = { gold = 10 }, every = "day", requires = { pass = 1 } }
)";

std::string season_with(std::string_view old_text, std::string_view new_text) {
  return std::string{season}.replace(season.find(old_text), old_text.size(), new_text);
}

/// Day 0 is a Sunday.
timestamp day(int number) {
  return at("2027-01-03T00:00:00Z") + std::chrono::days{number};
}

class Expiry : public Game {
 protected:
  Expiry() : Game(season) { now = day(0); }

  expiries lapsing(const std::string& account, const std::string& asset = "coupon") {
    return send(account, balance{}).expiring[asset];
  }

  /// Five that lapse on each of the days 7 and 8. Returns the second grant.
  result give_coupons() {
    give("ann", {{"coupon", 5}});
    now = day(1);
    return give("ann", {{"coupon", 5}});
  }
};

TEST_F(Expiry, AGiftTakesTheSoonestAndKeepsTheirDays) {
  give_coupons();
  ASSERT_TRUE(send("ann", transfer{{{"ann", "bo", {{"coupon", 6}}}}}).ok());
  EXPECT_EQ(lapsing("ann"), (expiries{{4, day(8)}}));
  EXPECT_EQ(lapsing("bo"), (expiries{{5, day(7)}, {1, day(8)}}));
  now = day(7) - 1ms;
  EXPECT_EQ(holdings("bo"), (amounts{{"coupon", 6}}));
  now = day(7);
  EXPECT_EQ(holdings("bo"), (amounts{{"coupon", 1}}));
  EXPECT_EQ(send("bo", spend{{{"coupon", 2}}}).error, error_code::insufficient);
  now = day(8);
  EXPECT_EQ(give("bo", {{"gold", 1}}).changes, (amounts{{"gold", 1}}));
  const auto lapsed = send("bo", history{}).transactions.at(1).result;
  EXPECT_EQ(std::tie(lapsed.op, lapsed.changes), std::tuple("expire", amounts{{"coupon", -6}}));
  now = day(1);
  EXPECT_EQ(holdings("bo"), (amounts{{"gold", 1}}));
}

TEST_F(Expiry, EachMoveOfATradeCarriesItsOwnUnits) {
  give_coupons();
  now = day(2);
  give("bo", {{"coupon", 2}});
  ASSERT_TRUE(send("ann", transfer{{{"ann", "bo", {{"coupon", 2}}},
                                    {"bo", "ann", {{"coupon", 2}}},
                                    {"ann", "cy", {{"coupon", 4}}}}})
                  .ok());
  EXPECT_EQ(lapsing("ann"), (expiries{{4, day(8)}, {2, day(9)}}));
  EXPECT_EQ(lapsing("bo"), (expiries{{2, day(7)}}));
  EXPECT_EQ(lapsing("cy"), (expiries{{3, day(7)}, {1, day(8)}}));
}

TEST_F(Expiry, ARefundTakesWhatItGaveAndRevivesNothing) {
  EXPECT_TRUE(send("ann", refund{give_coupons().transaction}).ok());
  EXPECT_EQ(lapsing("ann"), (expiries{{5, day(7)}}));
  give("ann", {{"coupon", 5}});
  const auto spent = send("ann", spend{{{"coupon", 7}}});
  now = day(7);
  const auto back = send("ann", refund{spent.transaction});
  EXPECT_EQ(std::tie(back.changes, back.discarded),
            std::tuple(amounts{{"coupon", 2}}, amounts{{"coupon", 5}}));
  EXPECT_EQ(lapsing("ann"), (expiries{{5, day(8)}}));
}

TEST_F(Expiry, ARefundUndoesARenewal) {
  give("ann", {{"coupon", 5}, {"gold", 1}});
  now = day(6);
  const auto renewed = buy("ann", "renew");
  EXPECT_EQ(lapsing("ann"), (expiries{{5, day(13)}}));
  EXPECT_EQ(send("ann", refund{renewed.transaction}).changes, (amounts{{"gold", 1}}));
  EXPECT_EQ(lapsing("ann"), (expiries{{5, day(7)}}));
  const auto again = buy("ann", "renew");
  now = day(7);
  ASSERT_TRUE(send("ann", refund{again.transaction}).ok());
  EXPECT_EQ(holdings("ann"), (amounts{{"gold", 1}}));
}

TEST_F(Expiry, ARefundTakesAPeriodAsLongAsItGave) {
  const auto month = buy("ann", "pass");
  economy->publish_catalog(season_with("30d", "1d"));
  give("ann", {{"pass", 2}});
  now = day(3);
  ASSERT_TRUE(send("ann", refund{month.transaction}).ok());
  EXPECT_EQ(lapsing("ann", "pass"), (expiries{{1, day(4)}, {1, day(5)}}));
}

TEST_F(Expiry, AHoldStopsNoClock) {
  give_coupons();
  const auto held = send("ann", hold{{{"coupon", 9}}});
  now = day(7);
  EXPECT_EQ(send("ann", holds{}).holds.at(0).assets, (amounts{{"coupon", 4}}));
  EXPECT_EQ(send("ann", capture{held.transaction, "bo"}).error, error_code::insufficient);
  EXPECT_EQ(send("ann", capture{held.transaction, "bo", amounts{{"coupon", 5}}}).details.held, 4);
  ASSERT_TRUE(send("ann", capture{held.transaction, "bo", amounts{{"coupon", 3}}}).ok());
  EXPECT_EQ(lapsing("bo"), (expiries{{3, day(8)}}));
  EXPECT_EQ(holdings("ann"), (amounts{{"coupon", 2}}));

  give("ann", {{"token", 1}});
  const auto tokens = send("ann", hold{{{"token", 1}}});
  ASSERT_TRUE(send("ann", hold{.assets = {{"coupon", 2}}, .lasts = 48h}).ok());
  now = day(12);
  EXPECT_EQ(send("ann", capture{.of = tokens.transaction, .spend = true}).error, error_code::insufficient);
  ASSERT_TRUE(send("ann", release{tokens.transaction}).ok());
  EXPECT_EQ(holdings("ann"), amounts{});
}

TEST_F(Expiry, APassBoughtTwiceEndsOnDaySixty) {
  buy("ann", "pass");
  now = day(10);
  buy("ann", "pass");
  EXPECT_EQ(lapsing("ann", "pass"), (expiries{{1, day(30)}, {1, day(60)}}));
  now = day(59);
  EXPECT_EQ(holdings("ann"), (amounts{{"pass", 1}}));
  EXPECT_TRUE(send("ann", reward{"stipend"}).ok());
  now = day(60);
  EXPECT_EQ(send("ann", reward{"stipend"}).error, error_code::not_eligible);
  now = day(70);
  buy("ann", "pass");
  EXPECT_EQ(lapsing("ann", "pass"), (expiries{{1, day(100)}}));
}

TEST_F(Expiry, RemovalTakesAPassesLastPeriod) {
  const auto first = buy("ann", "pass");
  buy("ann", "pass", 2);
  now = day(10);
  ASSERT_TRUE(send("ann", refund{first.transaction}).ok());
  const auto spent = send("ann", spend{{{"pass", 2}}});
  EXPECT_EQ(holdings("ann"), amounts{});
  now = day(12);
  buy("ann", "pass");
  ASSERT_TRUE(send("ann", refund{spent.transaction}).ok());
  EXPECT_EQ(lapsing("ann", "pass"), (expiries{{1, day(42)}, {1, day(60)}, {1, day(90)}}));
}

TEST_F(Expiry, APassRunsForAtMostACentury) {
  EXPECT_EQ(send(forced("ann", grant{{{"pass", max_amount}}})).details.max, 1216);
  give("ann", {{"pass", 1000}});
  const auto listed = lapsing("ann", "pass");
  EXPECT_EQ(listed.size(), 256U);
  EXPECT_EQ(listed.back(), (expiry{745, day(30'000)}));
}

TEST_F(Expiry, AllOfAnEventsTokensLapseAtOnce) {
  buy("ann", "tokens");
  now = day(11);
  give("ann", {{"coupon", 1}});
  const auto prize = buy("ann", "prize");
  EXPECT_EQ(lapsing("ann", "token"), (expiries{{3, day(12)}}));
  now = day(12);
  EXPECT_EQ(holdings("ann"), (amounts{{"gold", 1}}));
  EXPECT_EQ(buy("ann", "tokens").error, error_code::not_on_sale);
  EXPECT_FALSE(send("ann", shop{}).offers.contains("tokens"));
  for (const auto& gain :
       std::vector<operation>{grant{{{"token", 2}}}, adjust{{{"token", 2}}}, refund{prize.transaction}})
    EXPECT_EQ(send("ann", gain).discarded, (amounts{{"token", 2}}));
  EXPECT_EQ(holdings("ann"), (amounts{{"coupon", 1}}));
}

TEST_F(Expiry, ACatalogNeverActsBackwards) {
  const auto old_gold = give("ann", {{"gold", 3}, {"coupon", 1}});
  give("ann", {{"gold", 2}});
  auto toml = season_with("gold = { tradable = true }", R"(gold = { lasts = "1d" })");
  economy->publish_catalog(toml.replace(toml.find(R"(lasts = "7d",)"), 13, ""));
  give("ann", {{"gold", 4}, {"coupon", 1}});
  send("ann", spend{{{"gold", 1}}});
  EXPECT_EQ(lapsing("ann"), (expiries{{1, day(7)}}));
  ASSERT_TRUE(send("ann", refund{old_gold.transaction}).ok());
  EXPECT_EQ(lapsing("ann", "gold"), (expiries{{3, day(1)}}));
  now = day(7);
  EXPECT_EQ(holdings("ann"), (amounts{{"coupon", 1}, {"gold", 2}}));

  EXPECT_THROW(economy->publish_catalog(season_with("01-15", "01-09")), error);
  economy->publish_catalog(season_with("01-15", "01-11"));
  now = day(8);
  EXPECT_THROW(economy->publish_catalog(season), error);
  EXPECT_THROW(economy->publish_catalog(season_with("expires = 2027-01-15T00:00:00Z,", "")), error);
}

TEST_F(Expiry, LotsPastTheBoundMergeAndNoneLapsesEarly) {
  constexpr int gains = 400;
  for (int gain = 0; gain < gains; ++gain) {
    now = day(0) + gain * 1min;
    give("ann", {{"coupon", 1}});
  }
  const auto listed = lapsing("ann");
  EXPECT_EQ(listed.size(), 256U);
  amount lapsed = 0;
  for (const auto& each : listed) {
    EXPECT_EQ(each.at, day(7) + ((lapsed += each.amount) - 1) * 1min);
    EXPECT_LE(each.amount, 3);
  }
  EXPECT_EQ(lapsed, gains);
}

TEST_F(Expiry, AnOfferIsOffSaleOnceItsPriceHasExpired) {
  give("ann", {{"token", 5}, {"coupon", 5}});
  now = at("2027-01-15T00:00:00Z");
  EXPECT_EQ(buy("ann", "prize").error, error_code::not_on_sale);
}

TEST_F(Expiry, APassOfFourWeeksPaysFourWeeklyStipendsWheneverItIsBought) {
  open(R"(assets = { gold = {}, pass = { lasts = "28d", extends = true } }
          rewards.weekly = { grants.gold = 1, every = "week", requires.pass = 1 })");
  for (const auto* account : {"a", "b", "c", "d", "e", "f", "g"}) {
    give(account, {{"pass", 1}});
    for (int days = 0; days < 36; ++days, wait(24h)) send(account, reward{"weekly"});
    EXPECT_EQ(holdings(account), (amounts{{"gold", 4}})) << account;
  }
}

TEST_F(Expiry, APassOfThirtyDaysPaysThirtyStipendsWheneverItIsBought) {
  for (const auto hour : {0h, 1h, 23h}) {
    const auto account = "ann-" + std::to_string(hour.count());
    const auto bought = std::chrono::ceil<std::chrono::days>(now.load()) + hour;
    now = bought;
    give(account, {{"pass", 1}});
    for (int number = 0; number <= 32; ++number) {
      now = std::max<timestamp>(bought, bought - hour + std::chrono::days{number});
      send(account, reward{"stipend"});
    }
    EXPECT_EQ(holdings(account), (amounts{{"gold", 300}}));
  }
}

}  // namespace
}  // namespace bursar::test
