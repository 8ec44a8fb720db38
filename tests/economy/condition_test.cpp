// Cooldowns, shared limits, stocks that refill, conditions, `reset` and the shop's pages.
#include <gmock/gmock.h>

#include "tests/support/game.hpp"

namespace bursar::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::Key;
using testing::StartsWith;

// Berlin's clocks go forward at 2027-03-28T01:00Z, and back at 2027-10-31T01:00Z.
constexpr std::string_view berlin = R"(
  calendar = { time_zone = "Europe/Berlin", week_starts = "Wednesday" }
  assets = { gold = {}, gift = {}, pass = {}, veteran = {}, free = {}, paid = {} }
  pools.gems = ["free", "paid"]
  offers.refill = { price = {}, grants = { gift = 1 }, limit = { count = 2, per = "3h" } }
  offers.weekly = { price = {}, grants = { gift = 1 }, limit = { count = 1, per = "week" } }
  offers.daily = { price = {}, grants = { gift = 1 }, stock = { count = 2, per = "day" }, tags = ["hot"] }
  offers.flash = { price = {}, grants = { gift = 1 }, stock = { count = 1, per = "2h" }, starts = 2027-01-01T00:30:00Z }
  offers.red = { price = {}, grants = { gift = 1 }, limit = { count = 1, per = "day", counter = "colour" } }
  offers.blue = { price = {}, grants = { gift = 1 }, limit = { count = 2, per = "day", counter = "colour" } }
  offers.vip = { price = { gold = 1 }, grants = { gift = 1 }, requires = { pass = 1, gems = 5 } }
  offers.first = { price = {}, grants = { veteran = 1 }, unless = { veteran = 1 }, tags = ["hot"], data = "x" }
  rewards.chest = { grants = { gold = 1 }, every = "3h", tags = ["hot"] }
  rewards.login = { grants = { gold = 1 }, every = "day" }
  rewards.member = { grants = { gold = 1 }, every = "day", requires = { pass = 1 } }
  rewards.win = { grants = { gold = 1 } }
  rewards.easter = { grants = { gift = 1 }, every = "ever", starts = 2027-03-28T09:00:00+02:00, ends = 2027-03-30T00:00:00+02:00 }
)";

class Conditions : public Game {
 protected:
  Conditions() : Game(berlin) {}
  shop_offer shown(const std::string& offer) { return send("ann", shop{}).offers.at(offer); }
};

TEST_F(Conditions, ACooldownIsThreeRealHoursFromTheFirstPurchase) {
  now = at("2027-03-28T00:00:00Z");
  EXPECT_EQ(shown("refill").resets_at, std::nullopt);
  EXPECT_TRUE(buy("ann", "refill").ok());
  wait(2h);
  EXPECT_TRUE(buy("ann", "refill").ok());
  wait(1h - 1ms);
  const auto early = buy("ann", "refill");
  EXPECT_EQ(early.error, error_code::limit_reached);
  EXPECT_EQ(early.details.resets_at, at("2027-03-28T03:00:00Z"));
  wait(-24h);
  EXPECT_EQ(buy("ann", "refill").error, error_code::limit_reached);
  now = at("2027-03-28T03:00:00Z");
  EXPECT_TRUE(buy("ann", "refill", 2).ok());
  EXPECT_EQ(shown("refill").resets_at, at("2027-03-28T06:00:00Z"));
}

TEST_F(Conditions, ARewardWithADurationReplaysUntilItHasPassed) {
  now = at("2027-10-31T00:00:00Z");
  const auto first = send("ann", reward{"chest"});
  wait(3h - 1ms);
  EXPECT_EQ(send("ann", reward{"chest"}).transaction, first.transaction);
  EXPECT_EQ(send("ann", shop{}).rewards.at("chest"),
            (shop_reward{{{"gold", 1}}, true, at("2027-10-31T03:00:00Z"), {"hot"}}));
  wait(1ms);
  EXPECT_FALSE(send("ann", shop{}).rewards.at("chest").claimed);
  EXPECT_EQ(send("ann", reward{"chest"}).balances, (amounts{{"gold", 2}}));
}

TEST_F(Conditions, AStockRefillsAtLocalMidnight) {
  now = at("2027-03-27T23:00:00Z");
  EXPECT_EQ(count(send_all({make("ann", purchase{"daily"}), make("bo", purchase{"daily"}),
                            make("cy", purchase{"daily"})}),
                  error_code::sold_out),
            1);
  wait(23h - 1ms);
  EXPECT_EQ(buy("ann", "daily").details.resets_at, at("2027-03-28T22:00:00Z"));
  EXPECT_EQ(shown("daily").stock_left, 0);
  wait(1ms);
  EXPECT_EQ(shown("daily").stock_left, 2);
  EXPECT_EQ(shown("daily").resets_at, at("2027-03-29T22:00:00Z"));
  EXPECT_EQ(buy("ann", "daily", 3).error, error_code::sold_out);
  EXPECT_TRUE(buy("ann", "daily").ok());
  wait(-1h);
  EXPECT_EQ(buy("ann", "daily").error, error_code::sold_out);
}

TEST_F(Conditions, AStockOfADurationRefillsFromTheOffersStart) {
  now = at("2027-01-01T04:00:00Z");
  EXPECT_TRUE(buy("ann", "flash").ok());
  EXPECT_EQ(buy("bo", "flash").details.resets_at, at("2027-01-01T04:30:00Z"));
  wait(30min);
  EXPECT_TRUE(buy("bo", "flash").ok());
}

TEST_F(Conditions, TheLongestIdHasAStockForEachDay) {
  const std::string id(64, 'x');
  open("assets.gift = {}\noffers." + id +
       R"( = { price = {}, grants = { gift = 1 }, stock = { count = 1, per = "day" } })");
  EXPECT_TRUE(buy("ann", id).ok());
  EXPECT_EQ(buy("ann", id).error, error_code::sold_out);
}

TEST_F(Conditions, AWeekStartsOnTheCalendarsDay) {
  now = at("2027-03-23T23:00:00Z");
  EXPECT_TRUE(buy("ann", "weekly").ok());
  now = at("2027-03-30T21:59:59Z");
  EXPECT_EQ(buy("ann", "weekly").details.resets_at, at("2027-03-30T22:00:00Z"));
  wait(1s);
  EXPECT_TRUE(buy("ann", "weekly").ok());
}

TEST_F(Conditions, AHolidayRewardCantBeClaimedEarlyOrLate) {
  now = at("2027-03-28T06:59:59Z");
  EXPECT_EQ(send("ann", reward{"easter"}).error, error_code::not_on_sale);
  EXPECT_FALSE(send("ann", shop{}).rewards.contains("easter"));
  wait(1s);
  EXPECT_TRUE(send("ann", reward{"easter"}).ok());
  now = at("2027-03-29T22:00:00Z");
  EXPECT_EQ(send("bo", reward{"easter"}).error, error_code::not_on_sale);
  EXPECT_TRUE(send("ann", reward{"easter"}).replayed);
}

TEST_F(Conditions, OffersShareACounter) {
  EXPECT_TRUE(buy("ann", "blue").ok());
  EXPECT_EQ(buy("ann", "red").error, error_code::limit_reached);
  EXPECT_EQ(shown("blue").limit_left, 1);
  EXPECT_TRUE(send("ann", reset{.counter = "colour"}).ok());
  EXPECT_TRUE(buy("ann", "red").ok());
  EXPECT_TRUE(send("ann", reset{.offer = "blue"}).ok());
  EXPECT_TRUE(buy("ann", "red").ok());
}

TEST_F(Conditions, WhatIsRequiredIsKeptAndForceDoesntPassIt) {
  give("ann", {{"gold", 5}, {"pass", 1}, {"free", 3}, {"paid", 1}});
  const auto refused = send(forced("ann", purchase{"vip", 1, amounts{{"gold", 9}}}));
  EXPECT_EQ(refused.error, error_code::not_eligible);
  EXPECT_EQ(refused.details, (refusal_details{.account = "ann", .asset = "gems", .needed = 5, .held = 4}));
  EXPECT_FALSE(send("ann", shop{}).offers.contains("vip"));
  give("ann", {{"paid", 1}});
  EXPECT_EQ(buy("ann", "vip").changes, (amounts{{"gift", 1}, {"gold", -1}}));

  ASSERT_TRUE(send("ann", hold{.assets = {{"pass", 1}}, .lasts = 1h}).ok());
  EXPECT_EQ(send("ann", reward{"member"}).error, error_code::not_eligible);
  wait(1h);
  EXPECT_TRUE(send("ann", shop{}).rewards.contains("member"));
  EXPECT_TRUE(send("ann", reward{"member"}).ok());
}

TEST_F(Conditions, NeitherAQuantityNorAHoldGetsPastUnless) {
  EXPECT_EQ(buy("ann", "first", 2).error, error_code::not_eligible);
  EXPECT_TRUE(buy("ann", "first").ok());
  ASSERT_TRUE(send("ann", hold{{{"veteran", 1}}}).ok());
  EXPECT_EQ(buy("ann", "first").details,
            (refusal_details{.account = "ann", .asset = "veteran", .held = 1, .max = 0}));
}

TEST_F(Conditions, ResetMendsAClaimUnderAWrongClock) {
  const auto today = now.exchange(at("2036-01-01T00:00:00Z"));
  ASSERT_TRUE(send("ann", reward{"login"}).ok());
  ASSERT_TRUE(buy("ann", "weekly").ok());
  now = today;
  EXPECT_TRUE(send("ann", reward{"login"}).replayed);
  EXPECT_EQ(buy("ann", "weekly").error, error_code::limit_reached);

  const auto mend = make("ann", reset{.reward = "login"});
  EXPECT_TRUE(send(mend).ok());
  EXPECT_EQ(send("ann", reward{"login"}).balances, (amounts{{"gold", 2}}));
  EXPECT_TRUE(send(mend).replayed);
  EXPECT_TRUE(send("ann", reward{"login"}).replayed);
  EXPECT_TRUE(send("ann", reset{.offer = "weekly"}).ok());
  EXPECT_TRUE(buy("ann", "weekly").ok());
}

TEST_F(Conditions, AResetOfNothingKnownIsInvalid) {
  using enum error_code;
  EXPECT_EQ(send("ann", reset{}).error, bad_request);
  EXPECT_EQ(send("ann", reset{"weekly", "login"}).error, bad_request);
  EXPECT_EQ(send("ann", reset{.offer = "wekly"}).error, unknown_offer);
  EXPECT_EQ(send("ann", reset{.offer = "daily"}).error, bad_request);
  EXPECT_EQ(send("ann", reset{.reward = "logn"}).error, unknown_reward);
  EXPECT_EQ(send("ann", reset{.reward = "win"}).error, bad_request);
  EXPECT_EQ(send("ann", reset{.counter = "color"}).error, bad_request);
  EXPECT_EQ(send({.account = "ann", .key = "k", .op = reset{.offer = "weekly"}}).error, bad_request);
  EXPECT_TRUE(send("ann", reset{.offer = "weekly"}).ok());
}

TEST_F(Conditions, TheShopPicksByTag) {
  const auto hot = send("ann", shop{"hot"});
  EXPECT_THAT(hot.offers, ElementsAre(Key("daily"), Key("first")));
  EXPECT_THAT(hot.rewards, ElementsAre(Key("chest")));
  EXPECT_EQ(hot.offers.at("first"), (shop_offer{.grants = {{"veteran", 1}}, .tags = {"hot"}, .data = "x"}));
  EXPECT_TRUE(send("ann", shop{"cold"}).offers.empty());

  const auto page = send("ann", shop{"hot", 1});
  EXPECT_THAT(page.offers, ElementsAre(Key("daily")));
  const auto last = send("ann", shop{"hot", 1, page.next});
  EXPECT_THAT(last.offers, ElementsAre(Key("first")));
  EXPECT_TRUE(last.rewards.empty());
  EXPECT_EQ(last.next, std::nullopt);
  EXPECT_EQ(send("ann", shop{.after = page.next}).error, error_code::bad_request);
}

TEST_F(Conditions, TheShopsPagesGoOnInANewCatalog) {
  const auto with = [](std::initializer_list<std::string> offers) {
    std::string toml = "assets.gold = {}\n";
    for (const auto& id : offers) toml += "offers." + id + " = { price = {}, grants = { gold = 1 } }\n";
    return toml;
  };
  open(with({"b", "d", "f"}));
  const shop second{.limit = 2, .after = send("ann", shop{.limit = 2}).next};
  EXPECT_THAT(send("ann", second).offers, ElementsAre(Key("f")));
  economy->publish_catalog(with({"a", "b", "d", "e", "f"}));
  EXPECT_THAT(send("ann", second).offers, ElementsAre(Key("e"), Key("f")));
  economy->publish_catalog(with({"a"}));
  EXPECT_EQ(send("ann", second).error, error_code::bad_request);
}

TEST_F(Conditions, APageOfTheShopLeavesOutABoundedNumber) {
  std::string toml = "assets.gold = {}\n[offers]\nz = { price = {}, grants = { gold = 1 } }\n";
  for (int old = 0; old < 4100; ++old)
    toml += std::to_string(old) + "={price={},grants={},available=false}\n";
  open(toml);
  const auto first = send("ann", shop{.limit = 5});
  EXPECT_TRUE(first.offers.empty());
  ASSERT_TRUE(first.next);
  EXPECT_THAT(send("ann", shop{.limit = 5, .after = first.next}).offers, ElementsAre(Key("z")));
}

TEST(CatalogFile, NamesTheLineOfABadCondition) {
  const std::string offer = "assets.gold = {}\n[offers.a]\nprice = {}\ngrants = {}\n";
  for (const auto& [toml, fault] : std::map<std::string, std::string>{
           {offer + "requires = { pas = 1 }", R"(c.toml:5: offers.a.requires.pas: undeclared asset "pas")"},
           {offer + "unless = { gold = 0 }", "c.toml:5: offers.a.unless.gold: must be a whole number from 1"},
           {offer + R"(limit = { count = 1, per = "3 hours" })", "c.toml:5: offers.a.limit.per: must be"},
           {offer + "stock = { count = 1 }", R"(c.toml:5: offers.a.stock: missing field "per")"},
           {offer + "data = \"" + std::string(4097, 'x') + '"', "c.toml:5: offers.a.data: has 4097 bytes"},
           {offer + "[calendar]\nweek_starts = \"wed\"", "c.toml:6: calendar.week_starts: must be a day"},
           {offer + R"(limit = { count = 1, per = "day", counter = "c" }
                       [offers.b]
                       price = {}
                       grants = {}
                       limit = { count = 1, per = "24h", counter = "c" })",
            R"(c.toml:9: offers.b.limit.counter: another offer counts "c" per "day")"}})
    EXPECT_THAT(fault_in_catalog(toml), StartsWith(fault));
}

}  // namespace
}  // namespace bursar::test
