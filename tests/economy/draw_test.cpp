#include <gmock/gmock.h>

#include "tests/support/game.hpp"

namespace bursar::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using testing::StartsWith;

constexpr std::string_view banners = R"(
  [assets]
  gems = { tradable = true }
  dust = {}
  shard = { max = 100, overflow = "discard" }
  hero_a = { max = 1, overflow = { shard = 25 } }
  hero_b = { max = 1, overflow = { shard = 25 } }
  crown = { max = 1, overflow = "discard" }
  blade = { unique = true }
  [tables]
  banner.entries = { rare = { weight = 1, table = "rare" }, common = { weight = 999, grants = { dust = [1, 5] } } }
  banner.pity = [{ entry = "rare", hard = 80, counter = "limited" }]
  rerun.entries = { top = { weight = 1, table = "rare" }, filler = { weight = 499 } }
  rerun.pity = [{ entry = "top", hard = 80, counter = "limited" }]
  rare.entries = { featured = { weight = 1, grants = { hero_a = 1 } }, other = { weight = 1, grants = { hero_b = 1 } } }
  rare.pity = [{ entry = "featured", hard = 2 }]
  sure.entries.hero = { weight = 1, grants = { hero_a = 1, crown = 1 } }
  forge.entries = { blades = { weight = 1, grants = { blade = [1, 100] } }, nothing = { weight = 999999 } }
  soft.entries = { a = { weight = 10 }, b = { weight = 90 }, c = { weight = 300 }, d = { weight = 600 } }
  soft.pity = [{ entry = "a", hard = 4, soft = 2, ramp = 40 }, { entry = "b", hard = 3 }]
  [offers]
  ten = { price = { gems = 10 }, draws = { banner = 10 } }
  one = { price = { gems = 1 }, draws = { banner = 1 } }
  rerun = { price = {}, draws = { rerun = 7 } }
  heroes = { price = { gems = 1 }, grants = { dust = 1 }, draws = { sure = 10 } }
  hero = { price = {}, grants = { hero_a = 1 } }
  forge = { price = {}, draws = { forge = 6 } }
  soft = { price = {}, draws = { soft = 1 } }
  [rewards]
  chest = { draws = { banner = 3 } }
)";

class Draws : public Game {
 protected:
  Draws() : Game(banners) {}

  void open_in_memory(const std::string& secret) {
    reopen(
        [&](settings& chosen) {
          chosen.database = "memory:";
          chosen.draw_seed = secret;
        },
        banners);
  }

  std::vector<draw> pull(const std::string& account, const std::string& offer = "ten", amount quantity = 1) {
    give(account, {{"gems", 10 * quantity}});
    auto reply = buy(account, offer, quantity);
    EXPECT_TRUE(reply.ok()) << reply.message;
    return reply.draws;
  }
};

TEST_F(Draws, AResendPaysOnceAndGivesTheSameTen) {
  reopen([](settings& chosen) { chosen.recent_keys = 0; }, banners);
  give("ann", {{"gems", 25}});
  const auto ten_pull = make("ann", purchase{"ten"});
  const auto first = send(ten_pull);
  ASSERT_EQ(first.draws.size(), 10U);
  amounts changes{{"gems", -10}};
  for (const auto& each : first.draws) {
    for (const auto& [asset, units] : each.grants) changes[asset] += units;
  }
  EXPECT_TRUE(first.changes == changes || !first.converted.empty());
  EXPECT_EQ(outcome_of(send(ten_pull)), outcome_of(first));
  EXPECT_EQ(send("ann", history{}).transactions.at(0).result.draws, first.draws);
  EXPECT_EQ(holdings("ann").at("gems"), 15);
}

TEST_F(Draws, OnlyTheSecretTheAccountAndItsEarlierDrawsDecideARoll) {
  open_in_memory("one");
  const auto first = pull("ann", "ten", 3);
  EXPECT_NE(pull("bo", "ten", 3), first);

  open_in_memory("one");
  EXPECT_EQ(buy("ann", "ten").error, error_code::insufficient);
  pull("bo");
  give("ann", {{"gems", 10}});
  const auto undone =
      send("ann", batch{{{.op = purchase{"ten"}}, {.account = "cy", .op = spend{{{"gems", 1}}}}}});
  EXPECT_EQ(undone.error, error_code::insufficient);
  EXPECT_THAT(to_json(undone), testing::Not(HasSubstr("draws")));
  auto again = send("ann", reward{"chest", "quest"}).draws;
  std::ranges::copy(pull("ann", "one", 27), std::back_inserter(again));
  EXPECT_EQ(again, first);

  open_in_memory("two");
  EXPECT_NE(pull("ann", "ten", 3), first);
}

TEST_F(Draws, TwoDatabasesDontRollAlike) {
  const auto first = pull("ann", "ten", 3);
  open(banners);
  EXPECT_NE(pull("ann", "ten", 3), first);
}

TEST_F(Draws, PityHoldsAcrossBannersAndCatalogsAndALostHalfWinsTheNext) {
  amount since_rare = 0;
  amount longest = 0;
  int lost = 0;
  bool is_owed = false;
  for (int round = 0; round < 60; ++round) {
    if (round % 20 == 10)
      economy->publish_catalog("accounts.uncapped = [\"" + new_key() + "\"]\n" + std::string{banners});
    for (const auto& each : pull("ann", round % 2 == 0 ? "ten" : "rerun", 5)) {
      ASSERT_EQ(each.pity.at("limited"), since_rare);
      longest = std::max(longest, ++since_rare);
      if (each.entries.size() == 1) continue;
      since_rare = 0;
      ASSERT_EQ(each.pity.at("rare.featured"), is_owed ? 1 : 0);
      ASSERT_TRUE(!is_owed || each.entries.back() == "featured");
      is_owed = each.entries.back() == "other";
      lost += is_owed ? 1 : 0;
    }
  }
  EXPECT_EQ(longest, 80);
  EXPECT_GT(lost, 0);
}

TEST_F(Draws, TablesOfOneRequestShareACount) {
  open(std::string{banners} + "both = { draws = { banner = 2, rerun = 2 } }");
  amount since_rare = 0;
  for (const auto* source : {"a", "b"}) {
    for (const auto& each : send("ann", reward{"both", source}).draws) {
      EXPECT_EQ(each.pity.at("limited"), since_rare);
      since_rare = each.entries.size() == 1 ? since_rare + 1 : 0;
    }
  }
  for (const auto* table : {"banner", "rerun"})
    EXPECT_EQ(send("ann", odds{table}).pity.at("limited"), since_rare);
  ASSERT_TRUE(send("ann", reset{.counter = "limited"}).ok());
  EXPECT_EQ(pull("ann").at(0).pity.at("limited"), 0);
}

TEST_F(Draws, OddsFollowTheCountsAndResetClearsOne) {
  open_in_memory("one");
  const auto chances = [&] { return send("ann", odds{"soft"}).odds; };
  const auto near = [](double chance) { return testing::DoubleEq(chance); };
  EXPECT_THAT(chances(),
              ElementsAre(Pair("a", 0.01), Pair("b", 0.09), Pair("c", near(0.3)), Pair("d", near(0.6))));
  pull("ann", "soft");
  ASSERT_EQ(send("ann", odds{"soft"}).pity, (amounts{{"soft.a", 1}, {"soft.b", 1}}));
  EXPECT_EQ(chances().at("a"), 0.05);
  pull("ann", "soft");
  EXPECT_THAT(chances(), ElementsAre(Pair("a", 0.09), Pair("b", 0.91), Pair("c", 0), Pair("d", 0)));
  pull("ann", "soft");
  EXPECT_THAT(chances(), ElementsAre(Pair("a", 1), Pair("b", 0), Pair("c", 0), Pair("d", 0)));
  EXPECT_TRUE(send("ann", reset{.counter = "soft.a"}).ok());
  EXPECT_EQ(chances().at("a"), 0.01);
  EXPECT_EQ(send("ann", odds{"sfot"}).error, error_code::unknown_table);
}

TEST_F(Draws, WhatDoesntFitConvertsOrIsDiscardedAndNeverRefuses) {
  give("ann", {{"gems", 1}});
  const auto reply = buy("ann", "heroes");
  EXPECT_EQ(reply.changes, (amounts{{"crown", 1}, {"dust", 1}, {"gems", -1}, {"hero_a", 1}, {"shard", 100}}));
  EXPECT_EQ(reply.converted, (amounts{{"hero_a", 9}}));
  EXPECT_EQ(reply.discarded, (amounts{{"crown", 9}, {"shard", 125}}));
  EXPECT_EQ(reply.draws.at(1), (draw{"sure", {"hero"}, {{"crown", 1}, {"hero_a", 1}}}));
}

TEST_F(Draws, AGrantConvertsWhereAPurchaseIsRefused) {
  const auto reply = give("ann", {{"hero_a", 3}});
  EXPECT_EQ(reply.changes, (amounts{{"hero_a", 1}, {"shard", 50}}));
  EXPECT_EQ(reply.converted, (amounts{{"hero_a", 2}}));
  EXPECT_EQ(buy("ann", "hero").error, error_code::cap_exceeded);
  EXPECT_EQ(send("ann", refund{reply.transaction}).changes, (amounts{{"hero_a", -1}, {"shard", -50}}));
  open("assets = { shard.max = 100, hero_a = { max = 1, overflow.shard = 25 } }");
  EXPECT_EQ(send("bo", grant{{{"hero_a", max_amount}}}).details.asset, "shard");
}

TEST_F(Draws, AFrozenAccountCantPull) {
  give("ann", {{"gems", 10}});
  send("ann", freeze{});
  EXPECT_EQ(buy("ann", "ten").error, error_code::frozen);
}

TEST_F(Draws, OnlyForceRefundsAPullAndItRewindsNothing) {
  give("ann", {{"gems", 10}});
  const auto pulled = buy("ann", "ten");
  const auto pity = send("ann", odds{"banner"}).pity;
  EXPECT_EQ(send("ann", refund{pulled.transaction}).error, error_code::not_refundable);
  EXPECT_TRUE(send(forced("ann", refund{pulled.transaction})).ok());
  EXPECT_EQ(holdings("ann"), (amounts{{"gems", 10}}));
  EXPECT_EQ(send("ann", odds{"banner"}).pity, pity);
  EXPECT_NE(buy("ann", "ten").draws, pulled.draws);
}

TEST_F(Draws, NoStepInvolvesAnAccountThatHasDrawn) {
  const request pull_one{.op = purchase{"one"}};
  const request gift{.account = "bo", .op = transfer{{{"bo", "ann", {{"gems", 1}}}}}};
  give("bo", {{"gems", 5}});
  for (const auto& later : {pull_one, gift, request{.op = check{{{"hero_a", 1}}}}})
    EXPECT_THAT(send("ann", batch{{pull_one, later}}).message, StartsWith("step 1: an earlier step draws"));

  const auto gave = send("bo", batch{{{.account = "ann", .op = grant{{{"gems", 2}}}}}});
  EXPECT_EQ(send("ann", batch{{pull_one, {.account = "bo", .op = refund{gave.transaction}}}}).status,
            status::invalid);
  const auto both = send("ann", batch{{gift, pull_one, {.account = "bo", .op = purchase{"one"}}}});
  ASSERT_TRUE(both.ok()) << both.message;
  EXPECT_EQ(both.steps.at(2).draws.size(), 1U);
}

TEST_F(Draws, BoundsCountWhatADrawCouldMake) {
  EXPECT_EQ(pull("ann", "ten", 100).size(), 1000U);
  EXPECT_EQ(buy("ann", "ten", 101).message, "one request makes at most 1000 draws");
  EXPECT_EQ(buy("ann", "rerun", max_amount).status, status::invalid);
  const auto in_two_accounts = [&](const purchase& op) {
    return send("ann", batch{{{.op = op}, {.account = "bo", .op = op}}}).message;
  };
  EXPECT_EQ(in_two_accounts({"rerun", 100}), "step 1: one request makes at most 1000 draws");
  EXPECT_EQ(in_two_accounts({"forge"}), "step 1: one request makes at most 1000 items");
  EXPECT_EQ(buy("ann", "forge", 2).message, "one request makes at most 1000 items");
  EXPECT_TRUE(buy("ann", "forge").ok());
}

TEST(DrawSecret, IsOnlyForMemory) {
  EXPECT_THROW(engine({.database = "mysql://me@127.0.0.1:1/game", .draw_seed = "x"}), settings_error);
}

TEST(CatalogFile, NamesTheLineOfABadTable) {
  const std::string table = "assets.gold = {}\n[tables.t.entries]\na = { weight = 1 }\n";
  const std::string rule = table + "b = { weight = 1 }\n[[tables.t.pity]]\n";
  const std::string counted = rule + "entry = \"a\"\nhard = 5\ncounter = \"c\"\n";
  std::string deep = "assets.gold = {}\ntables.t8.entries.a.weight = 1\n";
  for (int level = 0; level < 8; ++level) {
    deep += "tables.t" + std::to_string(level) + ".entries.a = { weight = 1, table = \"t" +
            std::to_string(level + 1) + "\" }\n";
  }
  for (const auto& [toml, fault] : std::map<std::string, std::string>{
           {table + "b = { weight = 0 }", "4: tables.t.entries.b.weight: must be a whole number from 1"},
           {table + "b = { weight = 1, table = \"u\" }", R"(4: tables.t.entries.b: undeclared table "u")"},
           {table +
                "b = { weight = 1, table = \"u\" }\n[tables.u.entries]\nc = { weight = 1, table = \"t\" }",
            "6: tables.u.entries.c: a table can't reach itself: t -> u -> t"},
           {table + "b = { weight = 1, grants = { gold = [5, 1] } }",
            "4: tables.t.entries.b.grants.gold: a range"},
           {table + "[[tables.t.pity]]\nentry = \"a\"\nhard = 5", "4: tables.t.pity: a table needs an entry"},
           {table + "[offers.o]\nprice = {}\ndraws = { u = 1 }",
            R"(6: offers.o.draws.u: undeclared table "u")"},
           {rule + "entry = \"z\"\nhard = 5", R"(6: tables.t.pity.entry: unknown entry "z")"},
           {rule + "entry = \"a\"\nhard = 5\nsoft = 6\nramp = 1",
            "8: tables.t.pity.soft: must not be past hard"},
           {rule + "entry = \"a\"\nhard = 5\nsoft = 2", R"(5: tables.t.pity: missing field "ramp")"},
           {counted + "[[tables.t.pity]]\nentry = \"a\"\nhard = 9",
            "10: tables.t.pity.entry: this entry has"},
           {counted +
                "[offers.o]\nprice = {}\ngrants = {}\nlimit = { count = 1, per = \"day\", counter = \"c\" }",
            "12: offers.o.limit.counter: a pity rule has this counter"},
           {counted + R"([tables.u]
                         entries = { a = { weight = 1, table = "t" }, b = { weight = 1 } }
                         pity = [{ entry = "a", hard = 2, counter = "c" }])",
            R"(11: tables.u.pity: it leads to table "t")"},
           {deep, "10: tables.t7.entries.a: one draw goes through at most 8 tables"},
           {"assets.a = { overflow = { b = 1 } }\nassets.b = { overflow = { a = 1 } }",
            "1: assets.a.overflow.b: an overflow can't become an asset that converts"},
           {"assets.a = { overflow = { b = 1 } }\nassets.b = { unique = true }",
            "1: assets.a.overflow.b: an overflow can't become a unique"}})
    EXPECT_THAT(fault_in_catalog(toml), StartsWith("c.toml:" + fault));
}

TEST_F(Draws, OneThatMayNotFitIsRefusedBeforeItsRoll) {
  open(R"(
    assets = { key = {}, dust = {}, potion.max = 10 }
    tables.crate.entries = { potions = { weight = 1, grants.potion = [1, 5] }, dust = { weight = 999999, grants.dust = 1 } }
    offers.crate = { price.key = 1, draws.crate = 1 }
    rewards.crate.draws.crate = 1
  )");
  give("ann", {{"key", 3}, {"potion", 6}});
  EXPECT_EQ(buy("ann", "crate").error, error_code::cap_exceeded);
  EXPECT_EQ(send("ann", reward{"crate", "quest"}).error, error_code::cap_exceeded);
  EXPECT_EQ(holdings("ann"), (amounts{{"key", 3}, {"potion", 6}}));
  send("ann", spend{{{"potion", 1}}});
  EXPECT_EQ(buy("ann", "crate", 2).error, error_code::cap_exceeded);
  EXPECT_TRUE(buy("ann", "crate").ok());
}

}  // namespace
}  // namespace bursar::test
