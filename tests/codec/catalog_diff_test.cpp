#include "codec/catalog_diff.hpp"

#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include "codec/catalog_file.hpp"
#include "economy/catalog/succession.hpp"
#include "tests/support/game.hpp"
#include "tests/support/workload.hpp"

namespace bursar::test {
namespace {

using testing::HasSubstr;

std::string diff_of(const std::vector<std::pair<std::string, std::string>>& edits) {
  const auto first = economy::succeed({}, codec::parse_catalog(sample_catalog(), "c"), {});
  const auto next = codec::parse_catalog(absl::StrReplaceAll(sample_catalog(), edits), "c");
  return codec::to_text(codec::compare_catalogs(first, economy::succeed(first, next, {})));
}

TEST(CatalogDiff, SaysEachChangeInALineAndMarksATenfoldOne) {
  for (const auto& [old_text, new_text, said] : std::vector<std::array<std::string, 3>>{
           {"gold = 700", "gold = 7", "offers\n! sword: 700 gold to 7, 100 times cheaper\n"},
           {"gold = 700", "gold = 7000", "offers\n! sword: 700 gold to 7000, 10 times dearer\n"},
           {"gold = 700", "gold = 6999", "offers\n  sword: 700 gold to 6999, 9.99 times dearer\n"},
           {"gold = 700", "gold = 560", "offers\n  sword: 700 gold to 560, 20% cheaper\n"},
           {"gold = 700", "gold = 0", "offers\n! sword: costs nothing, was 700 gold\n"},
           {"gold = 700", "gems = 7", "offers\n! sword: costs 7 gems, was 700 gold\n"},
           {"gold = 500", "gold = 500_000",
            "rewards\n! match_win: prize 500 gold to 500000, 1000 times more\n"},
           {"[1, 5]", "[10, 50]", "tables\n! banner, dust: prize 1-5 dust to 10-50, 10 times more\n"},
           {"banner = 10", "banner = 100", "offers\n! ten_pull: draws 10 banner to 100, 10 times more\n"},
           {R"(count = 1, per = "3h")", R"(count = 2, per = "3h")", "offers\n  refill: limit.count 1 to 2\n"},
           {"available = false", "", "offers\n  old_starter_pack: switched on\n"},
           {"ends = 2027-01-01T00", "ends = 2027-01-02T00",
            "offers\n  winter_bundle: ends 2027-01-01T09:00:00+09:00 to 2027-01-02T09:00:00+09:00\n"},
           {"[assets.dust]", "[assets.dust]\ntradable = true", "assets\n  dust: now tradable\n"},
           {"[offers.refill]", "[offers.top_up]\nwas = \"refill\"",
            "offers\n  top_up: renamed from refill, and keeps its counts\n"},
           {"[offers.potion]", "[offers.flask]",
            "offers\n  flask: new, costs 25 gold, gives 1 potion\n  potion: removed\n"},
           {"# A sample", "# The same", ""}}) {
    EXPECT_EQ(diff_of({{old_text, new_text}}), said);
  }
}

TEST(CatalogDiff, MarksWhatIsAsCostlyAsATenfoldChange) {
  EXPECT_THAT(diff_of({{"gold = 25", "gold = 5"}, {"potion = 1 }", "potion = 2 }"}}),
              HasSubstr("! potion: in all, 10 times as much for the money"));
  EXPECT_THAT(diff_of({{"[assets.dust]", "[assets.dust]\nexpires = 2030-01-01T00:00:00Z"}}),
              HasSubstr("! dust: now has expires 2030-01-01T09:00:00+09:00, when players lose all"));
  EXPECT_THAT(diff_of({{"gold = 100, gems = 10", "gems = 10"}}),
              HasSubstr("! winter_bundle: costs 10 gems, was"));
}

/// With 1 in 2, and certain at the second, the entry comes in 2 of 3 draws. With 1 in 4 it is 4 of 7.
TEST(CatalogDiff, GivesLongRunOddsBeforeAndAfter) {
  EXPECT_EQ(diff_of({{"other = { weight = 1", "other = { weight = 3"}}),
            "tables\n"
            "  hero, featured: long-run odds 66.6667% to 57.1429%, 14.3% less likely\n"
            "  hero, other: weight 1 to 3\n"
            "  hero, other: long-run odds 33.3333% to 42.8571%, 28.6% likelier\n");
  EXPECT_THAT(diff_of({{"hard = 80", "hard = 61"}}), HasSubstr("banner, hero: long-run odds 2.08757% to "));
  EXPECT_THAT(diff_of({{"weight = 10,", "weight = 1000,"}}),
              HasSubstr("! banner, hero: long-run odds 2.08757% to 50"));
}

TEST(CatalogDiff, SaysWhatBecomesOfACount) {
  EXPECT_THAT(diff_of({{R"("limited")", R"("next")"}}), HasSubstr("players keep their counts"));
  EXPECT_THAT(diff_of({{R"("limited")", R"("next")"},
                       {"[tables.banner.entries]", "[tables.banner]\nwas = ''\n[tables.banner.entries]"}}),
              HasSubstr("players' counts start afresh"));
}

TEST(CatalogDiff, KnowsBoxesBagsRentalsAndInitialAmounts) {
  for (const auto& [old_text, new_text, said] : std::vector<std::array<std::string, 3>>{
           {"count = 3, grants", "count = 9, grants", "lucky_box, dust: count 3 to 9"},
           {"slots = 3", "slots = 4", "satchel: slots 3 to 4"},
           {"elixirs = {", "flasks = {", "less what each account has drawn of elixirs"},
           {"elixirs = {", "more = { count = 1 }\nelixirs = {",
            "also for accounts that have emptied the box"},
           {R"(["elixir", "steed"])", R"(["elixir", "dust"])",
            "now holds dust\n  satchel: no longer holds steed"},
           {"stack = 99", "stack = 50", "elixir: stack 99 to 50"},
           {"[assets.satchel_slot]", "[assets.satchel_slot]\ninitial = 2", "for all who have never had any"},
           {"overflow = true", "", "pick_hero_a: "}}) {
    EXPECT_THAT(diff_of({{old_text, new_text}}), HasSubstr(said));
  }
}

TEST(CatalogFile, IsWrittenAsItIsRead) {
  const std::string odd = R"(
    assets."a.b 'c' \"d\" 金" = { name = "😀 \\", data = "\u0000\n\t\u007f\u2028'''", ceiling.request = 9007199254740991 }
    assets.e = { expires = 2027-01-01T09:00:00.250+09:00, becomes."a.b 'c' \"d\" 金" = 2, tags = ["x", "y"] }
    rewards.order = { grants = {}, exclusive = true, was = "", list_price.USD = 999 })";
  for (const auto& toml : {sample_catalog(), plain_catalog(), workload::catalog_with_a_season(), odd}) {
    const auto terms = codec::parse_catalog(toml, "c");
    EXPECT_TRUE(codec::parse_catalog(codec::to_toml(terms), "c") == terms) << codec::to_toml(terms);
  }
}

std::vector<std::string> all_faults(const std::string& toml) try {
  codec::parse_catalog(toml, "c");
  return {};
} catch (const codec::faulty_catalog& cause) {
  return cause.faults;
}

TEST(CatalogFile, ListsEveryFaultAndNoneThatFollowsFromAnother) {
  using testing::StartsWith;
  EXPECT_THAT(all_faults(R"(assets.gold = { max = 0, tradable = 1 }
    offers.a = { prise.gold = 1, grants.gold = 1 }
    offers.b = { price = { gilt = 1, silver = 1 }, draws.t = 1 }
    tables.t.entries = { x = { weight = 0 }, y = { weight = 1, table = "u" } }
    rewards.r = {})"),
              testing::ElementsAre(
                  StartsWith("c:1: assets.gold.tradable"), StartsWith("c:1: assets.gold.max"),
                  StartsWith("c:2: offers.a: unknown field"), StartsWith("c:3: offers.b.price.gilt"),
                  StartsWith("c:3: offers.b.price.silver"), StartsWith("c:4: tables.t.entries.x.weight"),
                  StartsWith("c:4: tables.t.entries.y: undeclared"), StartsWith("c:5: rewards.r: missing")));
  EXPECT_THAT(all_faults("assets.gold.max = 1,000\nassets.a = {}\nassets.b.name = no quotes\n"),
              testing::ElementsAre(StartsWith("c:1: "), StartsWith("c:3: ")));
  std::string many = "assets.gold = {}\n";
  for (int number = 0; number < 60; ++number)
    many += "rewards.r" + std::to_string(number) + ".grants.gilt = 1\n";
  const auto listed = all_faults(many);
  ASSERT_EQ(listed.size(), 51U);
  EXPECT_THAT(listed[49], StartsWith("c:51: "));
  EXPECT_EQ(listed[50], "and 10 more");
}

}  // namespace
}  // namespace bursar::test
