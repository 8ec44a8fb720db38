#include <random>

#include "tests/support/game.hpp"

namespace bursar::test {
namespace {

using HistoryPages = Game;

TEST_F(HistoryPages, HoldEachAppliedRowOnceWhereverTheRefusalsLie) {
  std::mt19937 random{1};
  std::vector<request> requests;
  for (int stretch = 0; stretch < 16; ++stretch) {
    for (auto left = std::array{0U, 1U, 40U, 700U}.at(random() % 4); left != 0; --left) {
      requests.push_back(make("mira", spend{{{"gold", 1000}}}));
    }
    for (auto left = 1 + random() % 6; left != 0; --left)
      requests.push_back(make("mira", grant{{{"gold", 1}}}));
  }
  const auto newest = count(send_all(requests), error_code::none);
  for (const std::int64_t limit : {1, 7, 500}) {
    auto due = newest;
    history asked{.limit = limit};
    do {
      const auto page = send("mira", asked);
      ASSERT_EQ(std::ssize(page.transactions), std::min(limit, due));
      for (const auto& each : page.transactions) ASSERT_EQ(each.result.balances.at("gold"), due--);
      asked.before = page.next;
    } while (asked.before);
    EXPECT_EQ(due, 0);
  }
}

}  // namespace
}  // namespace bursar::test
