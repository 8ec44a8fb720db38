#include "economy/work.hpp"

#include <fmt/format.h>

#include "codec/catalog_file.hpp"
#include "tests/support/game.hpp"

namespace bursar::test {
namespace {

using economy::work_class;

TEST(Work, FollowsFromWhatTheCatalogMakesARequestDo) {
  const auto terms = codec::parse_catalog(R"(
    assets = { gold = {}, blade.unique = true }
    tables.inner.entries.a = { weight = 1, grants.gold = 1 }
    tables.outer.entries.a = { weight = 1, table = "inner" }
    offers.pull = { price = {}, draws.outer = 1 }
    offers.blade = { price = {}, grants.blade = 1 })",
                                          "catalog");
  const auto class_of = [&](operation op) {
    return economy::class_of(economy::work_of({.account = "a", .op = std::move(op)}, terms));
  };
  EXPECT_EQ(class_of(purchase{"pull", 10}), work_class::light);
  EXPECT_EQ(class_of(grant{{{"gold", 1000}}}), work_class::light);
  EXPECT_EQ(class_of(purchase{"pull", 1000}), work_class::medium);
  EXPECT_EQ(class_of(grant{{{"blade", 1000}}}), work_class::large);
  EXPECT_EQ(class_of(batch{{{.op = purchase{"blade", 1000}}}}), work_class::large);
}

class ManyTimedAssets : public Game {
 protected:
  ManyTimedAssets() : Game(catalog("2027-03-01")) {
    amounts all;
    for (int number = 0; number < 40; ++number) all[fmt::format("old_{}", number)] = 1;
    give("mira", all);
    give("mira", {{"gold", 1}});
  }

  static std::string catalog(std::string_view end) {
    auto toml = fmt::format(
        "assets.gold = {{}}\nassets.coupon.lasts = \"1h\"\nassets.token.expires = {}T00:00:00Z\n", end);
    for (int number = 0; number < 40; ++number)
      toml += fmt::format("assets.old_{}.lasts = \"900d\"\n", number);
    return toml;
  }
};

TEST_F(ManyTimedAssets, OneThatCameLaterAndLapsesSoonerIsNotMissed) {
  give("mira", {{"coupon", 1}});
  give("mira", {{"gold", 1}});
  wait(std::chrono::hours{1});
  EXPECT_EQ(send("mira", spend{{{"coupon", 1}}}).error, error_code::insufficient);
}

TEST_F(ManyTimedAssets, NorIsOneThatANewCatalogEndsSooner) {
  give("mira", {{"token", 1}});
  give("mira", {{"gold", 1}});
  economy->publish_catalog(catalog("2027-01-01"));
  now = at("2027-01-01T00:00:00Z");
  EXPECT_EQ(send("mira", spend{{{"token", 1}}}).error, error_code::insufficient);
}

}  // namespace
}  // namespace bursar::test
