// A game's own unit test: the real rules, with no server and a clock that the test moves.
#include <atomic>

#include <gtest/gtest.h>

#include <bursar/engine.hpp>

namespace {

using namespace std::chrono_literals;

TEST(DailyLogin, ComesOnceADay) {
  std::atomic<bursar::timestamp> now{std::chrono::sys_days{2027y / 1 / 1}};
  bursar::engine economy{{.database = "memory:", .clock = [&] { return now.load(); }}};
  economy.publish_catalog(R"(
    assets.gold = {}
    rewards.login = { grants = { gold = 50 }, every = "day" }
  )");
  const bursar::request claim{.account = "mira", .op = bursar::reward{"login"}};

  EXPECT_EQ(economy.submit(claim).get().balances.at("gold"), 50);
  now = now.load() + 23h;
  EXPECT_TRUE(economy.submit(claim).get().replayed);
  now = now.load() + 1h;
  EXPECT_EQ(economy.submit(claim).get().balances.at("gold"), 100);
}

}  // namespace
