#include "tests/support/game.hpp"

namespace bursar::test {
namespace {

using namespace std::chrono_literals;
using Shop = Game;

TEST_F(Shop, ASaleRunsFromItsStartUntilJustBeforeItsEnd) {
  give("mira", {{"gold", 1000}, {"gems_free", 100}});
  for (const auto& [time, on_sale] : {std::pair{at("2026-12-24T00:00:00Z") - 1ms, false},
                                      {at("2026-12-24T00:00:00Z"), true},
                                      {at("2027-01-01T00:00:00Z") - 1ms, true},
                                      {at("2027-01-01T00:00:00Z"), false}}) {
    now = time;
    EXPECT_EQ(buy("mira", "winter_bundle").error, on_sale ? error_code::none : error_code::not_on_sale);
    EXPECT_EQ(send("mira", shop{}).offers.contains("winter_bundle"), on_sale);
  }
  EXPECT_EQ(buy("mira", "old_starter_pack").error, error_code::not_on_sale);
}

TEST_F(Shop, APriceThatThePlayerDidntSeeIsRefused) {
  give("mira", {{"gold", 100}});
  EXPECT_EQ(send("mira", purchase{"potion", 2, amounts{{"gold", 20}}}).details.price,
            (amounts{{"gold", 25}}));
  EXPECT_EQ(send("mira", purchase{"potion", 2, amounts{{"gold", 25}}}).changes.at("gold"), -50);
}

TEST_F(Shop, TheWholePriceMustBeHeldEvenIfTheGoodsRepayIt) {
  economy->publish_catalog(
      plain_catalog_with("grants = { potion = 1 }", "grants = { gold = 30 }\nprofitable = true"));
  give("mira", {{"gold", 24}});
  EXPECT_EQ(buy("mira", "potion").error, error_code::insufficient);
  give("mira", {{"gold", 1}});
  EXPECT_EQ(buy("mira", "potion").changes, (amounts{{"gold", 5}}));
}

TEST_F(Shop, ABundleWhoseLastItemDoesntFitMovesNothing) {
  const amounts before{{"gems_free", 30}, {"ticket", 10}};
  give("mira", before);
  EXPECT_EQ(buy("mira", "daily_deal").error, error_code::cap_exceeded);
  EXPECT_EQ(holdings("mira"), before);
}

TEST_F(Shop, ALimitResetsWithTheCalendarsDay) {
  give("mira", {{"gems_free", 100}});
  const auto bought = buy("mira", "daily_deal");
  EXPECT_TRUE(send("mira", refund{bought.transaction}).ok());
  const auto reset = at("2026-12-26T05:00:00+09:00");
  const auto shown = send("mira", shop{}).offers.at("daily_deal");
  EXPECT_EQ(shown.limit_left, 0);
  EXPECT_EQ(shown.resets_at, reset);
  now = reset - 1ms;
  EXPECT_EQ(buy("mira", "daily_deal").error, error_code::limit_reached);
  now = reset;
  EXPECT_EQ(buy("mira", "daily_deal", 2).error, error_code::limit_reached);
  EXPECT_TRUE(buy("mira", "daily_deal").ok());
}

TEST_F(Shop, ALimitWithANewPeriodCountsWhatWasBoughtInThatPeriod) {
  give("mira", {{"gems_free", 200}});
  for (const auto* day :
       {"2026-12-20T09:00:00Z", "2026-12-21T09:00:00Z", "2026-12-22T09:00:00Z", "2026-12-23T09:00:00Z"}) {
    now = at(day);
    ASSERT_TRUE(buy("mira", "daily_deal").ok());
  }
  for (const auto& [limit, left] : {std::pair{R"(count = 3, per = "week")", 0},
                                    {R"(count = 9, per = "month")", 5},
                                    {R"(count = 3, per = "day")", 2}}) {
    economy->publish_catalog(plain_catalog_with(R"(count = 1, per = "day")", limit));
    EXPECT_EQ(send("mira", shop{}).offers.at("daily_deal").limit_left, left) << limit;
    EXPECT_EQ(buy("mira", "daily_deal", left + 1).error, error_code::limit_reached);
  }
}

TEST_F(Shop, APriceOfZeroIsFree) {
  economy->publish_catalog(plain_catalog_with("gold = 25", "gold = 0"));
  EXPECT_EQ(send("mira", purchase{"potion", 2, amounts{{"gold", 0}}}).changes, (amounts{{"potion", 2}}));
}

TEST_F(Shop, AStockIsSoldExactlyOutAcrossCatalogVersions) {
  economy->publish_catalog(plain_catalog_with("stock = 1000", "stock = 7"));
  std::vector<request> grants;
  std::vector<request> orders;
  for (int buyer = 0; buyer < 50; ++buyer) {
    grants.push_back(make(std::to_string(buyer), grant{{{"gems_paid", 50}}}));
    orders.push_back(make(std::to_string(buyer), purchase{"founder_cape"}));
  }
  send_all(grants);
  const auto results = send_all(orders);
  EXPECT_EQ(count(results, error_code::none), 7);
  EXPECT_EQ(count(results, error_code::sold_out), 43);
  economy->publish_catalog(plain_catalog_with("stock = 1000", "stock = 9"));
  EXPECT_EQ(send("anyone", shop{}).offers.at("founder_cape").stock_left, 2);
}

TEST_F(Shop, PublishingTheSameCatalogMakesNoVersion) {
  EXPECT_EQ(economy->publish_catalog("# The same.\n" + plain_catalog()), 1);
  EXPECT_EQ(economy->publish_catalog(plain_catalog_with("gold = 25", "gold = 26")), 2);
  EXPECT_EQ(send("mira", shop{}).catalog_version, 2);
}

TEST_F(Shop, ACatalogCantDropAnAssetOrChangeARewardsKind) {
  EXPECT_THROW(economy->publish_catalog("[assets.gold]"), error);
  EXPECT_THROW(economy->publish_catalog(plain_catalog_with("exclusive = true", "")), error);
  EXPECT_EQ(economy->publish_catalog(plain_catalog_with("[rewards.gem_pack]", "[rewards.other]")), 2);
  EXPECT_THROW(economy->publish_catalog(plain_catalog_with("exclusive = true", "")), error);
}

TEST_F(Shop, ShowsNamesAndOnRequestWhatIsLocked) {
  open(R"(assets = { gold.name = "Gold", pass.name = "Season Pass", hat = {} }
    offers.hat = { name = "Top Hat", price.gold = 1, grants.hat = 1, requires.pass = 1 }
    offers.off = { price.gold = 1, grants.hat = 1, requires.pass = 1, available = false }
    rewards.daily = { name = "Daily Gift", grants.gold = 1, every = "day" })");
  const auto usual = send("mira", shop{});
  EXPECT_TRUE(usual.offers.empty());
  EXPECT_EQ(usual.rewards.at("daily").name, "Daily Gift");
  const auto all = send("mira", shop{.locked = true});
  const shop_offer hat{.price = {{"gold", 1}},
                       .grants = {{"hat", 1}},
                       .name = "Top Hat",
                       .locked = true,
                       .required = {{"pass", 1}}};
  EXPECT_TRUE(all.offers == (decltype(all.offers){{"hat", hat}}));
  EXPECT_FALSE(all.rewards.at("daily").locked);
  EXPECT_EQ(all.asset_names, (decltype(all.asset_names){{"gold", "Gold"}, {"pass", "Season Pass"}}));
}

using Reward = Game;

TEST_F(Reward, IsGrantedOnceForEachSourceWhateverFollows) {
  auto first = send("mira", reward{"match_win", "m1"});
  const auto undone = send("mira", refund{first.transaction});
  EXPECT_EQ(outcome_of(send("mira", reward{"match_win", "m1", 5})), outcome_of(first));
  first.refunded_by = {undone.transaction};
  EXPECT_EQ(outcome_of(send("mira", lookup{"match_win", "m1"}).transactions.at(0).result), outcome_of(first));
  EXPECT_FALSE(send("mira", reward{"match_win", "m2"}).replayed);
  EXPECT_FALSE(send("jun", reward{"match_win", "m1"}).replayed);
  EXPECT_EQ(holdings("mira"), (amounts{{"gold", 500}}));
}

TEST_F(Reward, MayBeClaimedAgainAfterARefusal) {
  give("mira", {{"gold", max_amount}});
  EXPECT_EQ(send("mira", reward{"match_win", "m1"}).error, error_code::cap_exceeded);
  send("mira", spend{{{"gold", 500}}});
  EXPECT_TRUE(send("mira", reward{"match_win", "m1"}).ok());
}

TEST_F(Reward, TakesASourceUnlessItIsPeriodic) {
  EXPECT_EQ(send("mira", reward{"match_win"}).error, error_code::bad_request);
  EXPECT_EQ(send("mira", reward{"daily_login", "today"}).error, error_code::bad_request);
  EXPECT_EQ(send("mira", reward{"lottery", "x"}).error, error_code::unknown_reward);
}

TEST_F(Reward, AReceiptClaimedByManyAtOnceIsGrantedOnce) {
  const std::string receipt(1024, 'r');
  std::vector<request> claims;
  claims.reserve(20);
  for (int player = 0; player < 20; ++player)
    claims.push_back(make(std::to_string(player), reward{"gem_pack", receipt}));
  const auto results = send_all(claims);
  ASSERT_EQ(count(results, error_code::none), 1);
  EXPECT_EQ(count(results, error_code::source_taken), 19);
  EXPECT_EQ(send({.op = lookup{.source = receipt}}).transactions.at(0).result.account,
            std::ranges::find(results, true, &result::ok)->account);
}

class DailyReward : public Game {
 protected:
  void use_calendar(const std::string& zone, const std::string& day_starts) {
    economy->publish_catalog(plain_catalog_with("\"Asia/Seoul\"\nday_starts = 05:00:00",
                                                '"' + zone + "\"\nday_starts = " + day_starts));
  }

  bool is_granted_at(timestamp time) {
    now = time;
    const auto reply = send("mira", reward{"daily_login"});
    EXPECT_TRUE(reply.ok());
    return !reply.replayed;
  }

  /// Claims each half hour, and returns the times at which it was granted.
  std::vector<timestamp> grants_between(timestamp first, timestamp last) {
    std::vector<timestamp> granted;
    for (auto time = first; time <= last; time += 30min) {
      if (is_granted_at(time)) granted.push_back(time);
    }
    return granted;
  }
};

TEST_F(DailyReward, ComesOnceWhenTheDaysStartIsSkipped) {
  use_calendar("America/New_York", "02:30:00");
  EXPECT_EQ(grants_between(at("2027-03-13T12:00:00Z"), at("2027-03-15T12:00:00Z")),
            (std::vector{at("2027-03-13T12:00:00Z"), at("2027-03-14T03:00:00-04:00"),
                         at("2027-03-15T02:30:00-04:00")}));
}

TEST_F(DailyReward, ComesOnceWhenTheDaysStartIsRepeated) {
  use_calendar("America/New_York", "01:30:00");
  EXPECT_EQ(grants_between(at("2027-11-06T12:00:00Z"), at("2027-11-08T12:00:00Z")),
            (std::vector{at("2027-11-06T12:00:00Z"), at("2027-11-07T01:30:00-04:00"),
                         at("2027-11-08T01:30:00-05:00")}));
}

TEST_F(DailyReward, IsntReopenedByAClockSetBackOrAnotherZone) {
  EXPECT_TRUE(is_granted_at(at("2026-12-25T09:00:00Z")));
  EXPECT_FALSE(is_granted_at(at("2026-12-20T09:00:00Z")));
  use_calendar("Pacific/Kiritimati", "00:00:00");
  EXPECT_FALSE(is_granted_at(at("2026-12-25T09:59:59Z")));
  EXPECT_TRUE(send("mira", shop{}).rewards.at("daily_login").claimed);
  EXPECT_TRUE(is_granted_at(at("2026-12-25T10:00:00Z")));
}

TEST_F(DailyReward, WeeksStartOnMondayAndMonthsOnTheFirst) {
  for (const auto& [every, ends] :
       {std::pair{"\"week\"", "2026-12-28T05:00:00+09:00"}, {"\"month\"", "2027-01-01T05:00:00+09:00"}}) {
    economy->publish_catalog(plain_catalog_with("every = \"day\"", std::string{"every = "} + every));
    EXPECT_EQ(send("mira", shop{}).rewards.at("daily_login").resets_at, at(ends));
  }
}

using DailyStock = Game;

TEST_F(DailyStock, ResetsWhenItSaysAfterTheDayStartsLater) {
  const std::string shop =
      "assets.ore = {}\noffers.ore = { price = {}, grants.ore = 1, stock = { count = 1, per = 'day' } }\n";
  now = at("2026-12-25T02:00:00Z");
  open(shop);
  ASSERT_TRUE(buy("ann", "ore").ok());
  economy->publish_catalog(shop + "calendar.day_starts = 05:00:00");
  const auto refused = buy("bo", "ore");
  ASSERT_EQ(refused.error, error_code::sold_out);
  EXPECT_EQ(refused.details.resets_at, at("2026-12-26T05:00:00Z"));
  now = at("2026-12-26T04:59:59Z");
  EXPECT_EQ(buy("bo", "ore").error, error_code::sold_out);
  now = at("2026-12-26T05:00:00Z");
  EXPECT_TRUE(buy("bo", "ore").ok());
}

using SeenPrice = Game;

TEST_F(SeenPrice, EmptyBracesMeanFreeAsInJson) {
  give("ann", {{"gold", 100}});
  EXPECT_EQ(send("ann", purchase{.offer = "potion", .expected_price = {}}).error, error_code::price_changed);
  purchase assigned{"potion"};
  assigned.expected_price = {};
  EXPECT_EQ(send("ann", assigned).error, error_code::price_changed);
  EXPECT_TRUE(send("ann", purchase{.offer = "potion", .expected_price = std::nullopt}).ok());
  EXPECT_TRUE(send("ann", purchase{.offer = "potion", .expected_price = {{"gold", 25}}}).ok());
}

}  // namespace
}  // namespace bursar::test
