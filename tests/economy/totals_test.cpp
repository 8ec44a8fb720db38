#include <random>

#include "economy/totals/surges.hpp"
#include "tests/support/game.hpp"

namespace bursar::economy {
namespace {

/// Each day has so much from `quest`, beside 1,000 from `match`.
std::vector<day_number> surges_in(const std::vector<int>& quests) {
  daily_causes days;
  for (day_number day = 0; const auto units : quests)
    days[day++] = {{"match", {1, 1000}}, {"quest", {1, units}}};
  std::vector<day_number> found;
  for (const auto& each : find_surges(days, 0)) found.push_back(each.day);
  return found;
}

TEST(Surges, AreFarAboveTheUsualDayAndLargeEnoughToMatter) {
  using days = std::vector<day_number>;
  EXPECT_EQ(surges_in({100, 90, 110, 100, 390, 400, 100}), days{5});
  EXPECT_EQ(surges_in({0, 0, 0, 99, 0, 5000}), days{5});
  EXPECT_EQ(surges_in({0, 9000, 0, 0}), days{});
  EXPECT_EQ(surges_in({0, 0, 0, 900, 0, 0, 0, 0, 0, 0, 1000, 0, 0, 0, 0, 0, 0, 2001}), (days{3, 17}));
}

TEST(Recipients, WhoeverGotOverAFifthIsKeptAndNeverOverstated) {
  std::mt19937 dice{1};
  recipients whole;
  amounts got;
  for (int commit = 0; commit < 200; ++commit) {
    recipients part;
    for (int entry = 0; entry < 20; ++entry) {
      const auto account = dice() % 4 == 0 ? "ren" : std::to_string(dice() % 500);
      part.add(account, 10);
      got[account] += 10;
    }
    for (const auto& [account, units] : part.all()) whole.add(account, units);
  }
  const amounts kept{whole.all().begin(), whole.all().end()};
  EXPECT_TRUE(kept.contains("ren"));
  EXPECT_LE(kept.size(), 4U);
  for (const auto& [account, units] : kept) EXPECT_LE(units, got.at(account));
}

TEST(HourlyCount, SplitsAnHourAtTheStartOfADay) {
  calendar india;
  ASSERT_TRUE(absl::LoadTimeZone("Asia/Kolkata", &india.time_zone));
  entry granted;
  granted.request = std::make_shared<request>(request{.op = grant{}});
  granted.lines = {{"gold", 5, 5}};
  hourly_count counted;
  for (const auto* time : {"2027-03-01T18:29:59.999Z", "2027-03-01T18:30:00Z"}) {
    granted.time = test::at(time);
    counted.add(granted, india);
  }
  std::vector<std::tuple<std::string, timestamp, timestamp>> hours;
  for (const auto& [key, sum] : counted.take()) {
    if (key.book == book::supply) hours.emplace_back(format_day(key.day), key.from, key.until);
  }
  const auto midnight = test::at("2027-03-01T18:30:00Z");
  EXPECT_EQ(hours, (decltype(hours){{"2027-03-01", test::at("2027-03-01T18:00:00Z"), midnight},
                                    {"2027-03-02", midnight, test::at("2027-03-01T19:00:00Z")}}));
}

}  // namespace
}  // namespace bursar::economy
