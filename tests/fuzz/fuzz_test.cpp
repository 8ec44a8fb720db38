// Seeded damage to the inputs of a simulated game. BURSAR_CORPUS=FOLDER saves those inputs for scripts/fuzz.
#include <filesystem>
#include <fstream>
#include <random>

#include <absl/strings/escaping.h>

#include "codec/archive_line.hpp"
#include "codec/catalog_file.hpp"
#include "codec/json.hpp"
#include "codec/wire.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/simulation/simulation.hpp"
#include "tests/support/game.hpp"
#include "tests/support/moves.hpp"
#include "tests/support/workload.hpp"

namespace bursar::test {
namespace {

using corpus = std::vector<std::string>;

corpus good_sheets() {
  return {
      R"(Prices

ID;Price.Gold;grants.sword;limit.count;limit.per;ends;tags;#note
sword;700;1;3;week;24.03.2027 05:00;"sale, winter";"two
lines"
)",
      R"(id,max,tradable,lasts,regen.every,regen.amount,regen.up_to,expires,becomes.gold
coupon,"1,000",yes,7d
energy,,,,6m,1,120
token,,,,,,,3/24/2027 5:00 AM,10)",
      "id\tgrants.gold\texclusive\tlist_price.USD\tevery\r\npack\t100\tTRUE\t999\r\ndaily\t5\t\t\tday\r\n",
      "table,id,weight,grants.gold,grants.sword\nchest,coins,99,1..5\nchest,rare,1,,1\n",
      "account,gold\nmira,25\n1001,\"1,000\"\n"};
}

std::map<std::string, corpus> good_inputs() {
  std::map<std::string, corpus> inputs{
      {"catalogs", {sample_catalog(), workload::catalog_with_a_season()}},
      {"sheets", good_sheets()},
      {"durations", {"90s", "3650d", "week", "2027-01-15T09:00:00.123+09:00"}},
      {"urls",
       {"mysql://me:p%40ss@db1,[::1]:3307/game?ssl-ca=a.pem&ssl-mode=VERIFY_CA", "mysql://me@x/g?socket=/s",
        "redis://:secret@127.0.0.1:6379/events?db=2", "[::1]:8080"}}};
  const auto add_call = [&](const auto& call) {
    inputs["requests"].push_back(codec::to_json(call.asked));
    inputs["wire"].push_back(codec::to_wire(call.asked));
    inputs["wire"].push_back(codec::to_wire(call.answers.at(0)));
  };
  const auto run = simulate(3);
  for (const auto& each : run.attempts) add_call(each);
  for (const auto& each : run.reads) add_call(each);
  const books::archive_folder folder{run.archive->path()};
  inputs["accounts"] = export_lines(*open_memory_store(run.database), {}, &folder);
  auto& rows = inputs["rows"] = {codec::encode(codec::parse_catalog(sample_catalog(), "sample"))};
  const auto& tables = run.database->tables;
  for (const auto& mark : all_rows<persistence::mark_row>(tables)) rows.push_back(mark.value);
  for (const auto& id : tables.logs.owners()) {
    for (const auto& [sequence, packed] : tables.logs.of(id).rows) {
      const auto row = codec::unpack_row(packed);
      rows.insert(rows.end(), {as_fuzz_input(row), codec::encode(std::array{&row})});
      const auto decoded = codec::decode(row);
      inputs["archives"].push_back(codec::to_archive_line(row, &decoded));
    }
    for (const auto& row : tables.rows<persistence::account_row>().of(id))
      rows.push_back(row.recent_balances);
  }
  return inputs;
}

std::string damaged(const corpus& good, std::mt19937_64& random) {
  auto bytes = good[random() % good.size()];
  for (auto edits = 1 + random() % 3; edits != 0; --edits) {
    const auto& other = good[random() % good.size()];
    const auto insert = random() % 2 == 0 ? std::string(1, static_cast<char>(random()))
                                          : other.substr(random() % (other.size() + 1), random() % 12);
    const auto at = random() % (bytes.size() + 1);
    bytes.replace(at, random() % 8 == 0 ? bytes.size() : random() % 3, insert);
  }
  return bytes;
}

void save(const std::filesystem::path& folder, const corpus& inputs) {
  create_directories(folder);
  for (std::size_t number = 0; number < inputs.size(); ++number)
    std::ofstream{folder / std::to_string(number)} << inputs[number];
}

TEST(Fuzz, DamagedInputIsTakenWholeOrRejected) {
  const auto inputs = good_inputs();
  for (const auto& each : fuzz_targets()) {
    SCOPED_TRACE(each.first);
    const auto& good = inputs.at(each.first);
    if (const auto* folder = std::getenv("BURSAR_CORPUS"))
      save(std::filesystem::path{folder} / each.first, good);
    const auto* seed = std::getenv("BURSAR_SEED");
    std::mt19937_64 random{seed != nullptr ? std::stoull(seed) : 1};
    std::map<bool, int> outcomes;
    for (int count = 0; count < 3000; ++count) {
      const auto bytes = damaged(good, random);
      ASSERT_NO_THROW(++outcomes[each.second(bytes)]) << absl::CHexEscape(bytes);
    }
    EXPECT_EQ(outcomes.size(), 2U);
  }
}

}  // namespace
}  // namespace bursar::test
