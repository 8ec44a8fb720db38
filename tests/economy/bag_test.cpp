#include <fmt/format.h>

#include "tests/economy/season_fixture.hpp"

namespace bursar::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class Bag : public Season {
 protected:
  Bag()
      : Season(R"(
          accounts.uncapped = ["house"]
          assets.gold.tradable = true
          assets.blade = { unique = true, tradable = true }
          assets.helm = { unique = true }
          assets.potion = { stack = 99, tradable = true }
          assets.hero = { max = 1, overflow.potion = 99 }
          assets.cape.max = 1
          assets.room.tradable = true
          bags.gear = { assets = ["blade", "helm", "potion", "hero", "cape"], slots = 5, plus = "room" }
          tables.gear.entries = { blade = { weight = 1, grants.blade = 1 }, helm = { weight = 1, grants.helm = 1 }, gold = { weight = 98, grants.gold = 1 } }
          tables.herbs.entries = { blade = { weight = 1, grants = { blade = 1, potion = 1 } }, helm = { weight = 1, grants = { helm = 1, potion = [1, 9] } } }
          tables.heroes.entries.hero = { weight = 1, grants.hero = 1 }
          tables.box.entries = { blade = { count = 1, grants.blade = 1 }, gold = { count = 9, grants.gold = 1 } }
          offers.chest = { price = {}, draws.gear = 1, profitable = true }
          offers.herbs = { price = {}, draws.herbs = 1, profitable = true }
          offers.hero = { price = {}, draws.heroes = 1, profitable = true }
          offers.box = { price = {}, draws.box = 1 }
          offers.blade = { price.gold = 1, grants.blade = 1, stock = 99 }
          offers.reforge = { price.blade = 1, grants.helm = 1 }
          rewards.quest.grants.helm = 1
        )") {}

  bag_use use(const std::string& account = "ann") { return succeed(account, balance{}).bags.at("gear"); }

  /// Returns one of the blades.
  item_ref fill(const std::string& account, amount blades = 5) {
    return {give(account, {{"blade", blades}, {"gold", 10}}).items.at(0).id};
  }
};

TEST_F(Bag, AStackTakesOneSlot) {
  EXPECT_EQ(use(), (bag_use{0, 5}));
  give("ann", {{"potion", 99}});
  EXPECT_EQ(use().used, 1);
  give("ann", {{"potion", 1}});
  EXPECT_EQ(use().used, 2);
  fill("ann", 3);
  give("ann", {{"potion", 98}});
  const auto refused = send("ann", grant{{{"potion", 1}}});
  EXPECT_EQ(refused.error, error_code::bag_full);
  EXPECT_EQ(refused.details,
            (refusal_details{.account = "ann", .needed = 1, .held = 5, .max = 5, .left = 0, .bag = "gear"}));
}

TEST_F(Bag, EveryOpThatGivesIsRefused) {
  fill("ann");
  const auto theirs = fill("bob", 2);
  const auto mail = succeed("bob", hold{.items = {{items_of("bob").at(1).id}}}).transaction;
  for (const auto& asked :
       {make("ann", grant{.new_items = {{"blade"}}}), make("ann", purchase{"blade"}),
        make("ann", reward{"quest", "1"}), make("ann", adjust{{{"potion", 1}}}),
        make("ann", transfer{{{"ann", "bob", {{"gold", 1}}}, {"bob", "ann", {}, {theirs}}}}),
        make("bob", transfer{{{"bob", "ann", {}, {theirs}}}}), make("bob", capture{mail, "ann"}),
        make("bob", batch{{{.op = spend{{{"gold", 1}}}}, {.account = "ann", .op = purchase{"blade"}}}})}) {
    const auto reply = send(asked);
    EXPECT_EQ(std::tie(reply.error, reply.details.account), std::tuple(error_code::bag_full, "ann"))
        << to_json(reply);
  }
  EXPECT_EQ(holdings("ann"), (amounts{{"blade", 5}, {"gold", 10}}));
  EXPECT_EQ(holdings("bob"), (amounts{{"blade", 1}, {"gold", 10}}));
}

TEST_F(Bag, ARequestIsJudgedAsAWhole) {
  const auto hers = fill("ann");
  const auto his = fill("bob");
  succeed("ann", transfer{{{"ann", "bob", {}, {hers}}, {"bob", "ann", {}, {his}}}});
  succeed("ann", purchase{.offer = "reforge", .items = {his}});
  give("ann", {{"room", 1}, {"blade", 1}});
  EXPECT_EQ(use(), (bag_use{6, 6}));
}

TEST_F(Bag, ACapComesFirstInAnyAccount) {
  change({{"assets.gold.tradable = true", "assets.gold = { tradable = true, max = 10 }"}});
  fill("ann");
  const auto his = fill("bob");
  EXPECT_EQ(send("ann", grant{{{"cape", 2}}}).error, error_code::cap_exceeded);
  EXPECT_EQ(send("ann", transfer{{{"ann", "bob", {{"gold", 1}}}, {"bob", "ann", {}, {his}}}}).error,
            error_code::cap_exceeded);
}

TEST_F(Bag, SlotsThatAreInUseCantLeave) {
  give("ann", {{"room", 2}});
  fill("ann", 6);
  const amounts one{{"room", 1}};
  succeed("ann", spend{one});
  for (const auto& op : std::vector<operation>{spend{one}, hold{one}, transfer{{{"ann", "bob", one}}}})
    EXPECT_EQ(send("ann", op).error, error_code::bag_full);
  succeed("ann", batch{{{.op = check{one}}, {.op = spend{{{"gold", 1}}}}}});
}

TEST_F(Bag, AReleaseARefundForceAndAMergePass) {
  const auto first = fill("ann");
  const auto spent = succeed("ann", spend{{}, {first}}).transaction;
  const auto held = succeed("ann", hold{.items = {{items_of("ann").at(0).id}}}).transaction;
  EXPECT_EQ(use().used, 3);
  fill("ann", 2);
  succeed("ann", release{held});
  succeed("ann", refund{spent});
  EXPECT_TRUE(send(forced("ann", grant{{{"blade", 1}}})).ok());
  fill("guest", 2);
  link("guest", "ann");
  EXPECT_EQ(use(), (bag_use{10, 5}));
  fill("house", 50);
  move_everyone();
  EXPECT_EQ(use().used, 10);
}

TEST_F(Bag, OneThatIsOverItsSlotsCanBeEmptied) {
  fill("ann");
  change({{"slots = 5", "slots = 2"}});
  const auto blades = items_of("ann");
  give("ann", {{"gold", 1}});
  succeed("ann", purchase{.offer = "reforge", .items = {{blades.at(0).id}}});
  succeed("ann", spend{{}, {{blades.at(1).id}}});
  succeed("ann", transfer{{{"ann", "bob", {}, {{blades.at(2).id}}}}});
  EXPECT_EQ(buy("ann", "blade").error, error_code::bag_full);
  succeed("ann", hold{.items = {{blades.at(3).id}}});
  EXPECT_EQ(use(), (bag_use{2, 2}));
}

TEST_F(Bag, DrawsNeedRoomForTheMostThatTheyCouldGive) {
  fill("ann", 3);
  const auto refused = buy("ann", "chest", 3);
  EXPECT_EQ(std::tie(refused.error, refused.details.needed), std::tuple(error_code::bag_full, 3));
  EXPECT_TRUE(refused.draws.empty());
  // A draw gives a blade or a helm, and never both.
  succeed("ann", purchase{"chest", 2});
}

TEST_F(Bag, PrizesThatStackShareTheirSlots) {
  give("ann", {{"potion", 60}});
  EXPECT_EQ(buy("ann", "herbs", 5).details.needed, 6);
  succeed("ann", purchase{"herbs", 4});
}

TEST_F(Bag, APrizeThatConvertsNeedsRoomForWhatItBecomes) {
  fill("ann", 4);
  succeed("ann", purchase{"hero"});
  EXPECT_EQ(buy("ann", "hero").details.needed, 1);
  give("ann", {{"room", 1}});
  EXPECT_EQ(succeed("ann", purchase{"hero"}).changes, (amounts{{"potion", 99}}));
}

TEST_F(Bag, ABoxNeedsRoomOnlyForWhatIsLeft) {
  fill("ann", 4);
  succeed("ann", purchase{"box", 10});
  change({{"count = 9", "count = 19"}});
  succeed("ann", purchase{"box", 10});
  EXPECT_EQ(use().used, 5);
}

TEST_F(Bag, ALapsedRentalFreesItsSlot) {
  fill("ann", 4);
  succeed("ann", grant{.new_items = {{.asset = "blade", .lasts = 1h}}});
  EXPECT_EQ(buy("ann", "blade").error, error_code::bag_full);
  wait(1h);
  succeed("ann", purchase{"blade"});
}

TEST_F(Bag, ALargeOneIsCountedRightThroughRoundsAndCatalogs) {
  std::string assets;
  std::string names;
  amounts some;
  for (int number = 0; number < 60; ++number) {
    assets += fmt::format("assets.m{}.stack = 2\n", number);
    names += fmt::format("'m{}', ", number);
    some[fmt::format("m{}", number)] = 1;
  }
  change({{"bags.gear =", assets + "bags.ore = { assets = [" + names + "], slots = 70 }\nbags.gear ="}});
  give("ann", some);
  std::vector<request> grants;
  for (const auto& [asset, units] : some) grants.push_back(make("ann", grant{{{asset, 2}}}));
  EXPECT_EQ(count(send_all(grants), error_code::bag_full), 50);
  succeed("ann", spend{some});
  EXPECT_EQ(send("ann", balance{}).bags.at("ore").used, 10);
  change({{".stack = 2", ".stack = 1"}});
  EXPECT_EQ(send("ann", balance{}).bags.at("ore").used, 20);
}

TEST(BagCatalog, EachFaultHasItsLine) {
  const std::string start =
      "assets.gold = {}\npools.cash = ['gold']\nbags.a = { assets = ['gold'], slots = 1 }\n";
  for (const auto& [more, fault] : std::map<std::string, std::string>{
           {"bags.b = { assets = ['gold'], slots = 1 }", R"(bags.b.assets: "gold" is in bag "a" already)"},
           {"bags.b = { assets = ['ore'], slots = 1 }", R"(bags.b.assets: undeclared asset "ore")"},
           {"bags.b = { assets = ['cash'], slots = 1 }", "bags.b.assets: a bag takes no pool"},
           {"bags.b = { assets = [], slots = 1 }", "bags.b.assets: must name 1 to"},
           {"bags.b = { assets = ['x'], slots = 1, plus = 'y' }\nassets.x = {}",
            R"(bags.b.plus: undeclared asset "y")"},
           {"bags.b = { assets = ['x'] }\nassets.x = {}", "bags.b"},
           {"assets.x = { unique = true, stack = 2 }", "assets.x.stack: each item takes a slot"},
           {"assets.x.stack = 0", "assets.x.stack"}})
    EXPECT_THAT(fault_in_catalog(start + more), HasSubstr("c.toml:4: " + fault));
}

}  // namespace
}  // namespace bursar::test
