#include "economy/request/requests.hpp"
#include "tests/support/game.hpp"
#include "tests/support/workload.hpp"

namespace bursar::test {
namespace {

using Burst = Game;

// A round whose questions never come to an end would load until its deadline.
TEST_F(Burst, OfReadsAndWritesOnAHealthyDatabaseIsAllAnswered) {
  reopen([](settings& chosen) { chosen.deadline = std::chrono::minutes{1}; }, workload::catalog);
  workload players{1, 1};
  for (int round = 0; round < 20; ++round) {
    std::vector<request> burst;
    for (int count = 0; count < 20; ++count) {
      burst.push_back(players.next());
      burst.push_back(players.next_read());
    }
    const auto results = send_all(burst);
    for (std::size_t index = 0; index < burst.size(); ++index) {
      ASSERT_FALSE(economy::has_failed(results[index])) << to_json(results[index]);
      if (economy::is_write(burst[index])) players.observe(burst[index], results[index]);
    }
    wait(std::chrono::milliseconds{300});
  }
}

}  // namespace
}  // namespace bursar::test
