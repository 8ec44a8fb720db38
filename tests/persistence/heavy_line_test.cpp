#include "persistence/jobs/heavy_line.hpp"

#include <gtest/gtest.h>

namespace bursar::persistence {
namespace {

using namespace std::chrono_literals;
using economy::work_class;

class HeavyLine : public testing::Test {
 protected:
  job_ptr join(economy::work_share share) {
    auto made = std::make_shared<job>(job{{.task = share_request{share}, .due = instant{} + 10s}});
    line.push(made);
    while (line.take({})) {
    }
    return made;
  }

  static constexpr economy::work_share large{work_class::large, 300};
  heavy_line line{10s};
};

TEST_F(HeavyLine, TwoLargeRoundsRunAtOnceAndMediumOnesPassTheRest) {
  const std::vector jobs{join(large), join(large), join(large), join(large), join({work_class::medium, 20})};
  EXPECT_EQ(std::ranges::count_if(jobs, &job::ended_as<verdicts::done>), 3);
  EXPECT_TRUE(jobs[4]->ended_as<verdicts::done>());
  line.give_back(large);
  EXPECT_EQ(line.take({}), jobs[2]);
  EXPECT_EQ(line.take({}), nullptr);
}

TEST_F(HeavyLine, OneThatCantStartInTimeExpires) {
  const std::vector jobs{join(large), join(large), join(large)};
  EXPECT_EQ(line.next_due(), instant{} + 6s);
  EXPECT_EQ(line.take(instant{} + 6s), jobs[2]);
  EXPECT_TRUE(jobs[2]->ended_as<verdicts::expired>());
}

}  // namespace
}  // namespace bursar::persistence
