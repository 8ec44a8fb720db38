#include <gmock/gmock.h>

#include "codec/catalog_file.hpp"
#include "economy/catalog/warnings.hpp"
#include "tests/support/game.hpp"

namespace bursar::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<std::string> warnings_for(const std::string& offers) {
  const std::string assets =
      "assets = { gold = {}, gem = { max = 99 }, ore = {} }\npools.cash = ['gem', 'gold']\n[offers]\n";
  return economy::warnings_about(codec::parse_catalog(assets + offers, "c.toml"));
}

TEST(CatalogWarnings, NameAnOfferThatNobodyCanBuy) {
  for (const auto* terms : {"price.gem = 100, grants.ore = 1", "price.gold = 1, grants.gem = 100",
                            "price = { cash = 9007199254740991, gold = 100 }, grants.ore = 1",
                            "price.gold = 1, grants.ore = 1, stock = 0"}) {
    EXPECT_THAT(warnings_for(std::string{"x = {"} + terms + "}"),
                ElementsAre(HasSubstr(R"(nobody can buy offer "x")")));
  }
}

TEST(CatalogWarnings, NameAnOfferThatOutlastsAPrize) {
  const std::string box = R"(
    assets = { gem = {}, token.expires = 2027-03-01T00:00:00Z }
    tables.box.entries.inner = { weight = 1, table = "inner" }
    tables.inner.entries.token = { weight = 1, grants.token = 1 }
    [offers.box]
    price.gem = 1
    draws.box = 1
  )";
  EXPECT_THAT(economy::warnings_about(codec::parse_catalog(box, "c.toml")),
              ElementsAre(HasSubstr(R"(offer "box" may draw "token" after it has expired)")));
  EXPECT_THAT(economy::warnings_about(codec::parse_catalog(box + "ends = 2027-03-01T00:00:00Z", "c.toml")),
              IsEmpty());
}

TEST(CatalogWarnings, GoByConditions) {
  EXPECT_THAT(warnings_for("x = { price = {}, grants.ore = 1, requires.gem = 2, unless.gem = 2 }"),
              ElementsAre(HasSubstr(R"(nobody can buy offer "x")")));
  EXPECT_THAT(warnings_for("x = { price.gold = 5, grants = { gold = 6, ore = 1 }, unless.ore = 1 }"),
              IsEmpty());
}

TEST(CatalogWarnings, NameOffersThatMakeMoney) {
  EXPECT_THAT(warnings_for("x = { price.gold = 5, grants.gold = 6 }"),
              ElementsAre(HasSubstr(R"("x" makes "gold")")));
  for (const auto* buy : {"price.gold = 30, grants.ore = 1", "price.gold = 690, grants.ore = 10",
                          "price.cash = 30, grants.ore = 1"}) {
    EXPECT_THAT(warnings_for(std::string{"sell = { price.ore = 1, grants.gold = 70 }\nbuy = {"} + buy + "}"),
                ElementsAre(HasSubstr(R"("buy" and "sell" together make "gold")")));
  }
}

TEST(CatalogWarnings, SpareAFairOrLimitedTrade) {
  for (const auto* buy :
       {"price.gold = 70", "price.gold = 30, stock = 5", "price = { gold = 30, gem = 1 }",
        "price.gold = 30, limit = { count = 1, per = 'day' }", "price.gold = 30, available = false"}) {
    EXPECT_THAT(
        warnings_for(std::string{"sell = { price.ore = 1, grants.gold = 70 }\nbuy = { grants.ore = 1, "} +
                     buy + "}"),
        IsEmpty());
  }
  EXPECT_THAT(warnings_for("buy = { price.gold = 30, grants.ore = 1, ends = 2030-01-01T00:00:00Z }\n"
                           "sell = { price.ore = 1, grants.gold = 70, starts = 2030-01-01T00:00:00Z }"),
              IsEmpty());
  EXPECT_THAT(economy::warnings_about(codec::parse_catalog(sample_catalog(), "sample")), IsEmpty());
}

TEST(CatalogWarnings, NameAnOverflowWithoutACap) {
  EXPECT_THAT(
      economy::warnings_about(codec::parse_catalog("assets = { a.overflow.b = 5, b = {} }", "c.toml")),
      ElementsAre(HasSubstr(R"("a" has no max)")));
}

}  // namespace
}  // namespace bursar::test
