#include <fmt/format.h>

#include "tests/economy/season_fixture.hpp"

namespace bursar::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Box : public Season {
 protected:
  Box()
      : Season(R"(
          assets = { gems = {}, dust = {}, cape = { max = 1 }, ring.ceiling = { request = 2 } }
          offers.draw = { price.gems = 1, draws.box = 1 }
          offers.refill = { price.gems = 5, refills = ["box"] }
          rewards.fresh = { refills = ["box"], draws.box = 6 }
          [tables.box]
          entries.grand = { count = 1, grants.cape = 1 }
          entries.ring = { count = 2, grants.ring = 1 }
          entries.filler = { count = 3, grants.dust = 5 }
        )") {
    give("ann", {{"gems", 100}});
  }

  amounts left(const std::string& account = "ann", const std::string& box = "box") {
    return succeed(account, odds{box}).left;
  }

  const amounts full{{"filler", 3}, {"grand", 1}, {"ring", 2}};
  const amounts empty{{"filler", 0}, {"grand", 0}, {"ring", 0}};
};

TEST_F(Box, GivesEachPrizeOnceAndThenRefusesForFree) {
  for (int draw = 0; draw < 6; ++draw) {
    const auto asked = make("ann", purchase{"draw"});
    const auto first = send(asked);
    EXPECT_EQ(outcome_of(send(asked)), outcome_of(first));
  }
  const auto seventh = buy("ann", "draw");
  EXPECT_EQ(seventh.error, error_code::box_empty);
  EXPECT_EQ(seventh.details,
            (refusal_details{.account = "ann", .needed = 1, .max = 6, .left = 0, .table = "box"}));
  EXPECT_EQ(holdings("ann"), (amounts{{"cape", 1}, {"dust", 15}, {"gems", 94}, {"ring", 2}}));
  EXPECT_EQ(left(), empty);
  EXPECT_EQ(send("ann", odds{"box"}).odds.at("grand"), 0);
  EXPECT_EQ(left("bob"), full);
}

TEST_F(Box, ARequestForMoreThanIsLeftDrawsNothing) {
  succeed("ann", purchase{"draw", 4});
  const auto before = left();
  EXPECT_EQ(buy("ann", "draw", 3).details.left, 2);
  EXPECT_EQ(left(), before);
  for (const auto& [entry, chance] : send("ann", odds{"box"}).odds)
    EXPECT_EQ(chance, static_cast<double>(before.at(entry)) / 2);
  EXPECT_EQ(buy("poor", "draw", 7).error, error_code::box_empty);
}

TEST_F(Box, EachPositionIsUniform) {
  constexpr int accounts = 1200;
  std::vector<request> claims;
  claims.reserve(accounts);
  reopen(
      [](settings& chosen) { chosen = {.database = "memory:", .audit_interval = {}, .draw_seed = "seed"}; },
      edited({}));
  for (int account = 0; account < accounts; ++account)
    claims.push_back(make(std::to_string(account), reward{"fresh", "start"}));
  std::array<std::map<std::string, double>, 6> seen;
  for (const auto& reply : send_all(claims)) {
    for (std::size_t place = 0; place < seen.size(); ++place)
      ++seen.at(place)[reply.draws.at(place).entries.at(0)];
  }
  for (const auto& at_place : seen) {
    for (const auto& [entry, count] : full) {
      const auto chance = static_cast<double>(count) / 6;
      EXPECT_NEAR(at_place.at(entry) / accounts, chance, 4 * std::sqrt(chance * (1 - chance) / accounts));
    }
  }
}

TEST_F(Box, AnOfferARewardAndAResetRefillIt) {
  succeed("ann", purchase{"draw", 6});
  EXPECT_EQ(buy("ann", "refill", 2).error, error_code::bad_request);
  EXPECT_EQ(send("ann", reward{.reward = "fresh", .source = "s", .quantity = 2}).error,
            error_code::bad_request);
  const auto refill = succeed("ann", purchase{"refill"});
  EXPECT_EQ(left(), full);
  EXPECT_EQ(send("ann", refund{refill.transaction}).error, error_code::not_refundable);
  EXPECT_EQ(send("ann", shop{}).offers.at("refill").refills, std::vector<std::string>{"box"});

  succeed("ann", spend{{{"cape", 1}}});
  succeed("ann", purchase{"draw", 2});
  send("ann", spend{{{"cape", 1}}});
  EXPECT_EQ(succeed("ann", reward{"fresh", "week-2"}).changes,
            (amounts{{"cape", 1}, {"dust", 15}, {"ring", 2}}));
  EXPECT_EQ(left(), empty);
  succeed("ann", reset{.table = "box"});
  EXPECT_EQ(left(), full);
  EXPECT_EQ(send("ann", reset{.table = "other"}).error, error_code::unknown_table);
}

TEST_F(Box, ADryRunSeesTheRefillOfAnEarlierStep) {
  succeed("ann", purchase{"draw", 6});
  succeed("ann", spend{{{"cape", 1}}});
  auto asked = make("ann", batch{{{.op = purchase{"refill"}}, {.op = purchase{"draw", 6}}}});
  asked.dry_run = true;
  EXPECT_EQ(send(asked).changes, (amounts{{"gems", -11}}));
  EXPECT_EQ(left(), empty);
}

TEST_F(Box, ARefundPutsNothingBack) {
  const auto drawn = succeed("ann", purchase{"draw", 6});
  EXPECT_TRUE(send(forced("ann", refund{drawn.transaction})).ok());
  EXPECT_EQ(left(), empty);
}

TEST_F(Box, CapsAndCeilingsCountOnlyWhatIsLeft) {
  change({{"count = 2, grants.ring", "count = 3, grants.ring"}});
  EXPECT_EQ(buy("ann", "draw", 3).error, error_code::ceiling_reached);
  while (left().at("grand") != 0) succeed("ann", purchase{"draw"});
  change({{"count = 3, grants.dust", "count = 9, grants.dust"}});
  succeed("ann", purchase{"draw", 2});
  succeed("ann", purchase{"refill"});
  EXPECT_EQ(buy("ann", "draw").error, error_code::cap_exceeded);
}

TEST_F(Box, NoCatalogGivesADrawnPrizeAgain) {
  succeed("ann", purchase{"draw", 6});
  change({{"count = 3, grants.dust = 5", "count = 4, grants.dust = 6"}, {"count = 2", "count = 1"}});
  EXPECT_EQ(left(), (amounts{{"filler", 1}, {"grand", 0}, {"ring", 0}}));
  change({{"entries.grand", "# entries.grand"}, {"draws.box = 6", "draws.box = 5"}});
  EXPECT_EQ(succeed("ann", purchase{"draw"}).changes.at("dust"), 6);
  change({{"# entries.grand", "entries.grand"}});
  EXPECT_EQ(buy("ann", "draw").error, error_code::box_empty);
  change({{"entries.grand", "entries.top"}});
  change({{"entries.top", "# entries.top"}});
  change({{"# entries.top", "entries.best"}});
  change({{"[tables.box]", "[tables.crate]\nwas = 'box'"},
          {"draws.box", "draws.crate"},
          {R"(["box"])", "['crate']"}});
  EXPECT_EQ(left("ann", "crate"), (amounts{{"best", 0}, {"filler", 0}, {"ring", 0}}));
  move_everyone();
  EXPECT_EQ(buy("ann", "draw").error, error_code::box_empty);
  succeed("ann", purchase{"refill"});
  EXPECT_EQ(left("ann", "crate").at("best"), 1);
}

TEST_F(Box, APublicationThatWouldGiveAPrizeAgainIsRefused) {
  EXPECT_THAT(
      [&] {
        change({{"count =", "weight ="}, {"refills = [\"box\"]", "grants = {}"}, {"{ max = 1 }", "{}"}});
      },
      ThrowsMessage<error>(HasSubstr("was published as a box")));
  const auto rename = [&](const char* heading) {
    change({{"[tables.box]", heading}, {"draws.box", "draws.crate"}, {R"(["box"])", "['crate']"}});
  };
  EXPECT_THAT([&] { rename("[tables.crate]"); }, ThrowsMessage<error>(HasSubstr("has the terms of")));
  change({{"entries.grand", "entries.best"}});
  EXPECT_THAT(
      [&] {
        change({{"entries.ring", "entries.grand"}});
      },
      ThrowsMessage<error>(HasSubstr("were one entry")));
  succeed("ann", purchase{"draw", 6});
  rename("[tables.crate]\nwas = ''");
  EXPECT_EQ(left("ann", "crate").at("best"), 1);
}

TEST_F(Box, AMergeAddsUpWhatBothHaveDrawn) {
  give("guest", {{"gems", 9}});
  succeed("guest", purchase{"draw", 3});
  succeed("ann", purchase{"draw", 2});
  auto due = left();
  for (const auto& [entry, theirs] : left("guest"))
    due[entry] = std::max<amount>(due[entry] + theirs - full.at(entry), 0);
  link("guest", "ann");
  EXPECT_EQ(left(), due);
}

TEST_F(Box, AnExportKeepsAnEntryThatHasLeftTheCatalog) {
  succeed("ann", purchase{"draw", 6});
  change({{"entries.grand", "# entries.grand"}, {"draws.box = 6", "draws.box = 5"}});
  move_everyone();
  change({{"# entries.grand", "entries.grand"}});
  EXPECT_EQ(left(), empty);
}

TEST_F(Box, AnotherEntryCanStartAPityCountAgain) {
  change({{"[tables.box]", R"(offers.pull = { price = {}, draws.banner = 1 }
    tables.banner.entries = { five.weight = 1, four.weight = 1, three.weight = 9_000_000_000_000 }
    tables.banner.pity = [{ entry = "five", hard = 3 }, { entry = "four", hard = 4, also = ["five"] }]
    [tables.box])"}});
  std::string came;
  for (const auto& each : succeed("ann", purchase{"pull", 7}).draws) came += each.entries.at(0) + ' ';
  EXPECT_EQ(came, "three three five three three five three ");
  EXPECT_EQ(send("ann", odds{"banner"}).pity, (amounts{{"banner.five", 1}, {"banner.four", 1}}));
}

TEST(BoxCatalog, EachFaultHasItsLine) {
  const std::string start = "assets.gold = {}\ntables.t.entries.a.count = 1\ntables.t.entries.b.count = 2\n";
  const std::string plain = "tables.u.entries = { a.weight = 1, b.weight = 1 }\n";
  std::string large;
  for (int entry = 0; entry < 1001; ++entry) large += fmt::format("e{}.count = 1, ", entry);
  for (const auto& [more, fault] : std::map<std::string, std::string>{
           {"tables.t.entries.c.weight = 1", ":4: tables.t.entries.c: either every entry has a weight"},
           {"tables.t.entries.c = { count = 1, weight = 1 }",
            ":4: tables.t.entries.c.weight: an entry of a box"},
           {"tables.t.entries.c.count = 0", ":4: tables.t.entries.c.count"},
           {"tables.t.pity = [{ entry = 'a', hard = 2 }]", ":4: tables.t.pity: a box has no pity"},
           {"tables.u.entries.a = { weight = 1, table = 't' }", R"(:4: tables.u.entries.a: "t" is a box)"},
           {"tables.u.entries = { " + large + "z.count = 1 }",
            ":4: tables.u: is a box, which has at most 1000"},
           {"rewards.r.refills = ['v']", R"(:4: rewards.r.refills: undeclared table "v")"},
           {plain + "rewards.r.refills = ['u']", R"(:5: rewards.r.refills: table "u" is no box)"},
           {plain + "tables.u.pity = [{ entry = 'a', hard = 2, also = ['c'] }]",
            R"(:5: tables.u.pity.also: unknown entry "c")"},
           {plain + "tables.u.pity = [{ entry = 'a', hard = 2, also = ['a'] }]",
            ":5: tables.u.pity.also: this is the rule's own"}})
    EXPECT_THAT(fault_in_catalog(start + more), HasSubstr("c.toml" + fault));
}

}  // namespace
}  // namespace bursar::test
