#include "economy/draws/chances.hpp"

#include <cmath>

#include <gtest/gtest.h>

#include "codec/catalog_file.hpp"
#include "economy/account_view.hpp"
#include "economy/draws/dice.hpp"
#include "economy/draws/roll.hpp"

namespace bursar::test {
namespace {

economy::table_terms table_of(const std::string& rules) {
  return codec::parse_catalog(R"(assets.gold = {}
                                 tables.t.entries = { a.weight = 1, b.weight = 1, c.weight = 2 }
                                 tables.t.pity = )" +
                                  rules,
                              "c.toml")
      .tables.at("t");
}

void expect_long_run(const std::string& rules, double a, double b) {
  const auto chances = economy::long_run_chances(table_of(rules));
  EXPECT_NEAR(chances.at("a"), a, 1e-14) << rules;
  EXPECT_NEAR(chances.at("b"), b, 1e-14) << rules;
  EXPECT_NEAR(chances.at("c"), 1 - a - b, 1e-14) << rules;
}

TEST(LongRun, AgreesWithPaper) {
  expect_long_run("[]", 0.25, 0.25);
  // A run has 1 + 3/4 + 9/16 = 37/16 draws, and b takes a third of the rest.
  expect_long_run(R"([{ entry = "a", hard = 3 }])", 16.0 / 37, 7.0 / 37);
  // The chances are 1/4, 2/4, 3/4 and 1, so a run has 1 + 3/4 + 3/8 + 3/32 = 71/32 draws.
  expect_long_run(R"([{ entry = "a", hard = 9, soft = 2, ramp = 1 }])", 32.0 / 71, 13.0 / 71);
  // After a, b is due and gets all that a leaves. So c never comes.
  expect_long_run(R"([{ entry = "a", hard = 2 }, { entry = "b", hard = 2 }])", 4.0 / 7, 3.0 / 7);
  // A run starts with b's count at 1, or at 2 when b is due. From 1 it gives b a quarter of the time and then
  // ends at 1, and else ends at 2. From 2 it gives b three times in four and ends at 1. So the two are as
  // likely, and a run of 7/4 draws has half a b.
  expect_long_run(R"([{ entry = "a", hard = 2 }, { entry = "b", hard = 3 }])", 4.0 / 7, 2.0 / 7);
  expect_long_run(R"([{ entry = "a", hard = 1 }, { entry = "b", hard = 3 }])", 1, 0);
  expect_long_run(R"([{ entry = "a", hard = 3 }, { entry = "b", hard = 1 }])", 16.0 / 37, 21.0 / 37);
}

TEST(LongRun, AgreesWithPaperWhenOtherEntriesStartACountAgain) {
  // A run goes on only by c, so it has 1 + 1/2 + 1/4 = 7/4 draws. Its first two give b 1/4 + 1/8 times.
  expect_long_run(R"([{ entry = "a", hard = 3, also = ["b"] }])", 5.0 / 14, 3.0 / 14);
  // Both counts are 0 at the start of each run of a. Its draws give a 1/4, 1/4 and 1 of the time, and are
  // reached with 1, 3/4 and 9/16. The second finds b due after a c, so b comes 1/4 + 1/16 + 3/8 times.
  expect_long_run(R"([{ entry = "a", hard = 3 }, { entry = "b", hard = 2, also = ["a"] }])", 16.0 / 37,
                  11.0 / 37);
  // After c, the next draw is a or b. So a never waits for its third, and c comes in 1 of 3 draws.
  expect_long_run(R"([{ entry = "a", hard = 3, also = ["b"] }, { entry = "b", hard = 2, also = ["a"] }])",
                  1.0 / 4, 5.0 / 12);
  // Every entry starts the count again, so the rule never acts.
  expect_long_run(R"([{ entry = "a", hard = 2, also = ["b", "c"] }])", 0.25, 0.25);
}

TEST(LongRun, HasBoundedStates) {
  EXPECT_FALSE(long_run_fault(table_of(R"([{ entry = "a", hard = 1000 }, { entry = "b", hard = 1000 }])")));
  EXPECT_TRUE(long_run_fault(table_of(R"([{ entry = "a", hard = 1001 }, { entry = "b", hard = 1000 }])")));
  EXPECT_TRUE(long_run_fault(table_of(R"([{ entry = "a", hard = 2 }, { entry = "b", hard = 2001 }])")));
}

TEST(LongRun, AgreesWithAMillionDraws) {
  auto terms = codec::parse_catalog(R"(
    assets.dust = {}
    tables.banner.entries = { five = { weight = 6, table = "five" }, four.weight = 51, three.weight = 700, dust = { weight = 243, grants.dust = [1, 5] } }
    tables.banner.pity = [{ entry = "five", hard = 90, soft = 74, ramp = 60 }, { entry = "four", hard = 10, soft = 9, ramp = 510 }]
    tables.wheel.entries = { top.weight = 1, good.weight = 2, fair.weight = 3, poor.weight = 20 }
    tables.wheel.pity = [{ entry = "top", hard = 12, also = ["good"] }, { entry = "fair", hard = 4, also = ["top", "good"] }]
    tables.five.entries = { featured.weight = 1, other.weight = 1 }
    tables.five.pity = [{ entry = "featured", hard = 2 }])",
                                    "c.toml");
  const economy::account_view empty{"ann", nullptr};
  economy::draw_counts counts{empty, terms};
  constexpr double draws = 1e6;
  std::map<std::string, double> seen;
  for (int thousand = 0; thousand < 1000; ++thousand) {
    for (const auto& each : roll({{"banner", 1000}, {"wheel", 100}}, 1, terms, "seed", "ann", counts)) {
      for (const auto& entry : each.entries) ++seen[entry];
      for (const auto& [asset, units] : each.grants) ++seen[std::to_string(units)];
    }
  }
  // Four standard deviations of independent draws. Pity only narrows the spread.
  const auto expect_share = [&](const std::string& name, double chance, double of) {
    EXPECT_NEAR(seen[name] / of, chance, 4 * std::sqrt(chance * (1 - chance) / of)) << name;
  };
  for (const auto& [name, chance] : long_run_chances(terms.tables.at("banner")))
    expect_share(name, chance, draws);
  for (const auto& [name, chance] : long_run_chances(terms.tables.at("five")))
    expect_share(name, chance, seen["five"]);
  for (const auto& [name, chance] : long_run_chances(terms.tables.at("wheel")))
    expect_share(name, chance, draws / 10);
  for (int units = 1; units <= 5; ++units) expect_share(std::to_string(units), 0.2, seen["dust"]);
}

/// Python's hmac module gave these, from the recipe in dice.hpp. Stored draws rest on them.
TEST(Dice, NeverChange) {
  const std::string secret = "secret";
  economy::dice cast{secret, "ann", "banner", 7};
  std::vector<amount> numbers(6);
  for (auto& each : numbers) each = cast.below(1'000'000);
  EXPECT_EQ(numbers, (std::vector<amount>{397647, 694372, 652939, 428791, 489471, 828685}));
}

}  // namespace
}  // namespace bursar::test
