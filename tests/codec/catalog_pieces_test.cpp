// A large catalog is parsed in pieces, with the same outcome as in one.
#include "codec/catalog_file.hpp"
#include "tests/support/game.hpp"

namespace bursar::test {
namespace {

std::string fault_in_pieces(const std::string& toml) try {
  codec::parse_catalog(toml, "c.toml", 1);
  return "none";
} catch (const codec::decode_error& cause) {
  return cause.what();
}

const std::string scattered =
    "\xEF\xBB\xBF"
    R"(offers.z.price.gold = 1
assets.gold = {}
offers.a = { price = {}, grants.gold = 1 }  # [offers.z]
offers.'b.c'.price = {}
assets.gem.data = """
[offers.none]
"""
offers."b\u002ec" . grants.gem = 2
offers.z.grants.gem = 1
[tables.t.entries]
x = { weight = 1, grants.gem = [
  1,
  2] }
[rewards]
r.grants.gold = 1
q = { grants.gold = 2 }
r.every = "day"
[tables.u]
entries.x.weight = 1
entries.y = { weight = 1, table = "t" }
[offers.z.limit]
count = 1
per = "day"
[[tables.u.pity]]
entry = "x"
hard = 5
)";

TEST(CatalogPieces, GiveTheSameCatalogHoweverAnIdsLinesAreSpread) {
  for (const auto& toml : {scattered, sample_catalog(), plain_catalog()})
    EXPECT_TRUE(codec::parse_catalog(toml, "c", 1) == codec::parse_catalog(toml, "c"));
}

TEST(CatalogPieces, GiveTheSameFaultWithItsLine) {
  for (const auto& [old_text, new_text] : std::vector<std::pair<std::string, std::string>>{
           {"offers.z.grants.gem = 1", "offers.z.grants.gem = 1\noffers.a.available = false"},
           {"offers.z.grants.gem = 1", "offers.z.grants.gem = 1\noffers.\"b.c\".price = {}"},
           {"q = { grants.gold = 2 }", "q = { grants.gilt = 2 }"},
           {"q = { grants.gold = 2 }", "q = { grants.gold = 2"},
           {"q = { grants.gold = 2 }", "q.data = \"open"},
           {"q = { grants.gold = 2 }", "[rewards]"},
           {"  2] }", "  2 }"},
           {"table = \"t\"", "table = \"u\""},
           {"hard = 5", "hard = 5\n[tables.u]"},
           {"hard = 5", "hard = 5\n[offers]"},
           {"hard = 5", "hard = 5\n[offer.y]"}}) {
    auto toml = scattered;
    toml.replace(toml.find(old_text), old_text.size(), new_text);
    EXPECT_NE(fault_in_catalog(toml), "none") << new_text;
    EXPECT_EQ(fault_in_pieces(toml), fault_in_catalog(toml)) << new_text;
  }
}

TEST(CatalogPieces, AMisspeltSectionOfMillionsOfValuesIsNamed) {
  std::string toml = "assets.gold = {}\n[offer]\n";
  for (int number = 0; number < 100'000; ++number)
    toml += "o" + std::to_string(number) + ".tags = [1,1,1,1,1,1,1,1,1,1]\n";
  EXPECT_EQ(fault_in_catalog(toml), fault_in_catalog("assets.gold = {}\n[offer]\n"));
}

TEST(CatalogPieces, AStatementOfMillionsOfValuesIsRefusedUnparsed) {
  std::string toml = "assets.gold = {}\nx = [";
  while (toml.size() < 3'000'000) toml += "1,";
  EXPECT_TRUE(fault_in_catalog(toml + "]").starts_with("c.toml:2: one id, or what is written"));
}

}  // namespace
}  // namespace bursar::test
