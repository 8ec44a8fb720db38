#include "persistence/jobs/reading.hpp"

#include "tests/persistence/store_fixture.hpp"

namespace bursar::persistence {
namespace {

using Reading = Store;

// A round that has put a call back still asks that call's questions, but no longer names its account.
TEST_F(Reading, AnswersAPageOfAnAccountThatTheJobDoesNotName) {
  insert(row_of("left", 1, "k"));
  const economy::page asked{.account = "left", .before = 2, .count = 5};
  const std::vector jobs{job_of(row_of("stayed", 1, "k"))};
  jobs[0]->request.task = load{{.pages = {asked}}};

  const unit_of_work transaction{*db, isolation::snapshot};
  reading read{*db, jobs};
  read.read_first(shared.catalogs);
  read.read_the_rest(shared.catalogs);
  const auto found = std::get<verdicts::loaded>(read.answer(jobs[0]->request));
  EXPECT_EQ(found.facts->pages.at(asked).rows.size(), 1U);
}

}  // namespace
}  // namespace bursar::persistence
