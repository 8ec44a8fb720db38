#include "persistence/jobs/work_queue.hpp"

#include "persistence/jobs/connection_pool.hpp"
#include "tests/persistence/store_fixture.hpp"

namespace bursar::persistence {
namespace {

using namespace std::chrono_literals;

TEST(WorkQueue, ALoneJobGoesAtOnceAndWhatQueuesMeanwhileGoesTogether) {
  work_queue queue{2, 10s, system_random};
  const instant now{};
  queue.push(job_of(row_of("first", 1, "k")), now);
  EXPECT_EQ(queue.take(now).value().group.jobs.size(), 1U);
  for (std::size_t count = 0; count <= work_queue::max_group_rows; ++count)
    queue.push(job_of(row_of("a", 1, "k")), now);
  EXPECT_FALSE(queue.take(now));
  queue.finish(lane::writes, {}, now);
  EXPECT_EQ(queue.take(now).value().group.jobs.size(), work_queue::max_group_rows);
}

TEST(WorkQueue, BesideARunningGroupTheNextWaitsBrieflyUntilItIsAsLarge) {
  work_queue queue{8, 10s, system_random};
  const instant now{};
  const auto push_and_take = [&](std::size_t jobs, instant when) {
    while (jobs-- != 0) queue.push(job_of(row_of("a", 1, "k")), when);
    return queue.take(when).value_or(assignment{}).group.jobs.size();
  };
  EXPECT_EQ(push_and_take(3, now), 3U);
  EXPECT_EQ(push_and_take(2, now), 0U);
  EXPECT_EQ(push_and_take(1, now), 3U);
  EXPECT_EQ(push_and_take(1, now), 0U);
  EXPECT_EQ(queue.next_due(now), now + work_queue::patience);
  EXPECT_EQ(push_and_take(0, now + work_queue::patience), 1U);
}

TEST(WorkQueue, WritesLeaveAQuarterOfTheConnections) {
  work_queue queue{4, 10s, system_random};
  const instant now{};
  for (int running = 0; running <= 3; ++running) {
    queue.push(job_of(row_of("a", 1, "k")), now);
    EXPECT_EQ(queue.take(now).has_value(), running < 3);
  }
}

TEST(WorkQueue, AJobThatCantFinishInTimeTakesNoPlaceInAGroup) {
  work_queue queue{2, 10s, system_random};
  const instant now{};
  queue.push(job_of(row_of("first", 1, "k")), now);
  ASSERT_TRUE(queue.take(now));
  queue.finish(lane::writes, {{}, {}, {}, connection_state::works, 100ms}, now);
  for (const auto left : {50ms, 1000ms}) {
    for (std::size_t count = 0; count < work_queue::max_group_rows; ++count) {
      const auto work = job_of(row_of("a", 1, "k"));
      work->request.due = now + left;
      queue.push(work, now);
    }
  }
  const auto jobs = queue.take(now).value().group.jobs;
  EXPECT_EQ(jobs.size(), 2 * work_queue::max_group_rows);
  EXPECT_EQ(std::ranges::count_if(jobs, &job::ended_as<verdicts::expired>), work_queue::max_group_rows);
}

TEST(ConnectionPool, OneThatFailsGetsNoWorkUntilItHasPassedATest) {
  connection_pool pool{2, system_random};
  const instant now{};
  pool.take(0);
  pool.take(1);
  pool.give_back(1, connection_state::fails, now);
  EXPECT_EQ(pool.next_for_work(), std::nullopt);
  EXPECT_EQ(pool.next_to_test(now + 1min), 1U);
  pool.take(1);
  pool.give_back(1, connection_state::works, now);
  EXPECT_EQ(pool.next_for_work(), 1U);
}

}  // namespace
}  // namespace bursar::persistence
