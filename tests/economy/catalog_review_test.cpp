#include <gmock/gmock.h>

#include "codec/catalog_file.hpp"
#include "economy/catalog/review.hpp"
#include "tests/support/game.hpp"

namespace bursar::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

economy::catalog_review review_of(const std::string& toml, std::string_view now = "2026-12-25T09:00:00Z") {
  return economy::review(codec::parse_catalog(toml, "c.toml"), at(now));
}

economy::catalog_review review_offers(const std::string& offers) {
  return review_of(
      "assets = { gold = {}, gem = { max = 99 }, ore = {}, pile = {} }\npools.cash = ['gem', "
      "'gold']\n[offers]\n" +
      offers);
}

TEST(CatalogReview, WarnsOfAnOfferThatNobodyCanBuy) {
  for (const auto* terms : {"price.gem = 100, grants.ore = 1", "price.gold = 1, grants.gem = 100",
                            "price = { cash = 9007199254740991, gold = 100 }, grants.ore = 1",
                            "price.gold = 1, grants.ore = 1, stock = 0"}) {
    EXPECT_THAT(review_offers(std::string{"x = {"} + terms + "}").warnings,
                ElementsAre(HasSubstr(R"(nobody can buy offer "x")")));
  }
}

TEST(CatalogReview, WarnsOfADealPastACeilingUnlessItsPaymentPasses) {
  const auto warnings = [](const std::string& deal) {
    return review_of("assets = { gold.ceiling.request = 100, gem.paid = true }\n" + deal).warnings;
  };
  EXPECT_THAT(warnings("rewards.x.grants.gold = 101"), ElementsAre(HasSubstr("past its ceiling of 100")));
  EXPECT_THAT(warnings("rewards.x = { grants.gold = 101, exclusive = true }"),
              ElementsAre(HasSubstr("give it a list_price")));
  for (const auto* passing : {"rewards.x = { grants.gold = 101, exclusive = true, list_price.JPY = 100 }",
                              "rewards.x = { grants = { gold = 101, gem = 1 }, exclusive = true }",
                              "offers.x = { price.gold = 1, grants.gold = 101, profitable = true }"})
    EXPECT_THAT(warnings(passing), IsEmpty()) << passing;
}

TEST(CatalogReview, JudgesABoxByARefillAndAllItsDraws) {
  const auto faults = [](const std::string& offers) {
    return review_of(R"(assets = { gold = {}, dust = {} }
      tables.box.entries = { grand = { count = 1, grants.gold = 1000 }, rest = { count = 5, grants.dust = 1 } }
      tables.sure.entries.each = { count = 6, grants.gold = 20 }
      [offers]
    )" + offers)
        .faults;
  };
  const std::string draw = "draw = { price.gold = 10, draws.box = 1 }\n";
  EXPECT_THAT(faults(draw + "refill = { price.gold = 939, refills = ['box'] }"),
              ElementsAre(HasSubstr(R"(offer "refill + draw" makes "gold" without end)")));
  EXPECT_THAT(faults("all = { price.gold = 999, refills = ['box'], draws.box = 6 }"),
              ElementsAre(HasSubstr(R"(offer "all" makes "gold")")));
  for (const auto& fair : std::vector<std::string>{
           draw, draw + "refill = { price.gold = 940, refills = ['box'] }",
           draw + "refill = { price.gold = 1, refills = ['box'], limit = { count = 1, per = 'day' } }",
           "most = { price.gold = 1, refills = ['box'], draws.box = 5 }",
           "draw = { price.gold = 10, draws.sure = 1 }\nrefill = { price.gold = 60, refills = ['sure'] }"})
    EXPECT_THAT(faults(fair), IsEmpty()) << fair;
}

TEST(CatalogReview, SaysWhatNoBagCouldHold) {
  const std::string start = R"(assets = { gold = {}, potion.stack = 10, room.max = 1 }
    bags.b = { assets = ["potion"], slots = 2, plus = "room" }
    tables.t.entries.e = { weight = 1, grants.potion = 10 }
  )";
  EXPECT_THAT(review_of(start + "offers.x = { price.gold = 1, grants.potion = 20, draws.t = 2 }").warnings,
              ElementsAre(HasSubstr(R"(it needs 4 slots in bag "b", which has at most 3)")));
  EXPECT_THAT(review_of(start + "rewards.x.grants.potion = 40").faults,
              ElementsAre(HasSubstr(R"(nobody can claim reward "x")")));
  EXPECT_THAT(review_of(start + "rewards.x.draws.t = 3").faults, IsEmpty());
}

TEST(CatalogReview, RefusesAnOfferThatOutlastsAPrize) {
  const std::string box = R"(
    assets = { gem = {}, token.expires = 2027-03-01T00:00:00Z }
    tables.box.entries.inner = { weight = 1, table = "inner" }
    tables.inner.entries.token = { weight = 1, grants.token = 1 }
    [offers.box]
    price.gem = 1
    draws.box = 1
  )";
  for (const auto* now : {"2026-12-25T09:00:00Z", "2028-01-01T00:00:00Z"}) {
    EXPECT_THAT(review_of(box, now).faults,
                ElementsAre(HasSubstr(R"(offer "box" may draw "token" after it has expired)")));
    EXPECT_THAT(review_of(box + "ends = 2027-03-01T00:00:00Z", now).faults, IsEmpty());
  }
}

TEST(CatalogReview, NamesWhatHasExpired) {
  const auto found = review_of(R"(
    assets = { gem = {}, token.expires = 2020-01-01T00:00:00Z }
    offers.buy = { price.gem = 1, grants.token = 1 }
    offers.pay = { price.token = 1, grants.gem = 1 }
    rewards.gift.grants.token = 1
  )");
  EXPECT_THAT(found.warnings,
              ElementsAre(HasSubstr(R"("buy" is off sale)"), HasSubstr(R"("pay" is off sale)"),
                          HasSubstr(R"("gift" gives "token", which has expired)")));
}

TEST(CatalogReview, RefusesAnOfferWhoseDrawsNeverFit) {
  const std::string crate = R"(
    assets = { key = {}, potion.max = 10 }
    tables.crate.entries.potions = { weight = 1, grants.potion = 5 }
    offers.crate = { price.key = 1, draws.crate = )";
  EXPECT_THAT(review_of(crate + "2 }").faults, IsEmpty());
  EXPECT_THAT(review_of(crate + "3 }").faults,
              ElementsAre(HasSubstr(R"(nobody can buy offer "crate": it may draw 15 "potion")")));
}

TEST(CatalogReview, GoesByConditions) {
  EXPECT_THAT(review_offers("x = { price = {}, grants.ore = 1, requires.gem = 2, unless.gem = 2 }").warnings,
              ElementsAre(HasSubstr(R"(nobody can buy offer "x")")));
  EXPECT_THAT(review_offers("x = { price.gold = 5, grants = { gold = 6, ore = 1 }, unless.ore = 1 }").faults,
              IsEmpty());
  EXPECT_THAT(review_offers("buy = { price.gold = 25, grants.ore = 1, unless.ore = 1 }\n"
                            "sell = { price.ore = 1, grants.gold = 250 }")
                  .faults,
              ElementsAre(HasSubstr(R"("buy" and "sell" together make "gold")")));
}

TEST(CatalogReview, RefusesOffersThatMakeMoney) {
  EXPECT_THAT(review_offers("x = { price.gold = 5, grants.gold = 6 }").faults,
              ElementsAre(HasSubstr(R"("x" makes "gold")")));
  for (const auto* buy : {"price.gold = 30, grants.ore = 1", "price.gold = 690, grants.ore = 10",
                          "price.cash = 30, grants.ore = 1"}) {
    EXPECT_THAT(
        review_offers(std::string{"sell = { price.ore = 1, grants.gold = 70 }\nbuy = {"} + buy + "}").faults,
        ElementsAre(HasSubstr(R"("buy" and "sell" together make "gold")")));
  }
}

TEST(CatalogReview, RefusesACircleThroughAContainersLeastPrize) {
  const auto circle = [](int least, const std::string& more = "") {
    return review_offers(R"(
      gems = { price.gold = 2000, grants.gem = 5 }
      pile = { price.gem = 5, grants.pile = 1 }
      open = { price.pile = 1, draws.pile = 1)" +
                         more + R"( }
      [tables.pile.entries]
      big = { weight = 1, grants.gold = 9000 }
      small = { weight = 99, grants.gold = )" +
                         std::to_string(least) + " }")
        .faults;
  };
  EXPECT_THAT(circle(2500),
              ElementsAre(AllOf(HasSubstr("\"gems\""), HasSubstr("\"pile\""), HasSubstr("\"open\""))));
  EXPECT_THAT(circle(2001), testing::SizeIs(1));
  EXPECT_THAT(circle(2000), IsEmpty());
  EXPECT_THAT(circle(2500, ", profitable = true"), IsEmpty());
}

TEST(CatalogReview, SparesAFairLimitedOrIntendedTrade) {
  for (const auto* buy : {"price.gold = 70", "price.gold = 30, stock = 5", "price = { gold = 30, gem = 1 }",
                          "price.gold = 30, limit = { count = 1, per = 'day' }",
                          "price.gold = 30, available = false", "price.gold = 30, profitable = true"}) {
    EXPECT_THAT(
        review_offers(std::string{"sell = { price.ore = 1, grants.gold = 70 }\nbuy = { grants.ore = 1, "} +
                      buy + "}")
            .faults,
        IsEmpty());
  }
  EXPECT_THAT(review_offers("buy = { price.gold = 30, grants.ore = 1, ends = 2030-01-01T00:00:00Z }\n"
                            "sell = { price.ore = 1, grants.gold = 70, starts = 2030-01-01T00:00:00Z }")
                  .faults,
              IsEmpty());
  EXPECT_THAT(review_of(sample_catalog()).faults, IsEmpty());
  EXPECT_THAT(review_of(sample_catalog()).warnings, IsEmpty());
}

TEST(CatalogReview, WarnsOfAnOverflowWithoutACap) {
  EXPECT_THAT(review_of("assets = { a.overflow.b = 5, b = {} }").warnings,
              ElementsAre(HasSubstr(R"("a" has no max)")));
}

TEST(CatalogReview, BarsPublicationByAnEngine) {
  engine economy{{.database = "memory:"}};
  const std::string loop = "assets.gold = {}\noffers.x = { price.gold = 5, grants.gold = 6";
  EXPECT_THROW(economy.publish_catalog(loop + " }"), error);
  EXPECT_EQ(economy.publish_catalog(loop + ", profitable = true }"), 1);
}

}  // namespace
}  // namespace bursar::test
