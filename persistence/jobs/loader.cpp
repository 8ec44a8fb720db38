// Each answer comes from one snapshot: balances from before another owner's commit, with a head from after
// it, would pass every later check.
#include "persistence/jobs/loader.hpp"

#include <algorithm>

#include "persistence/jobs/reading.hpp"

namespace bursar::persistence {
namespace {

/// Returns the jobs that it couldn't answer. The snapshot ends with its packet, so they need a new one.
std::vector<job_ptr> load_in_one_trip(store& db, const catalog_cache& catalogs,
                                      std::span<const job_ptr> jobs) {
  const unit_of_work transaction{db, isolation::snapshot};
  reading found{db, jobs};
  db.expect_end();
  found.read_first(catalogs);
  db.acknowledge().get();
  std::vector<job_ptr> left;
  for (const auto& work : jobs) {
    if (found.is_enough_for(work->request)) {
      work->verdict = found.answer(work->request);
    } else {
      left.push_back(work);
    }
  }
  return left;
}

void load_in_steps(store& db, catalog_cache& catalogs, std::span<const job_ptr> jobs) {
  if (jobs.empty()) return;
  std::optional<reading> found;
  {
    const unit_of_work transaction{db, isolation::snapshot};
    found.emplace(db, jobs).read_first(catalogs);
    found->read_the_rest(catalogs);
  }
  for (const auto& work : jobs) work->verdict = found->answer(work->request);
}

}  // namespace

void run_loads(store& db, catalog_cache& catalogs, std::span<const job_ptr> jobs) {
  if (jobs.empty()) return;
  if (std::ranges::any_of(jobs, reading::needs_the_rest, &job::request))
    return load_in_steps(db, catalogs, jobs);
  load_in_steps(db, catalogs, load_in_one_trip(db, catalogs, jobs));
}

}  // namespace bursar::persistence
