// What to do about each way in which a group can fail.
#pragma once

#include "persistence/environment.hpp"
#include "persistence/jobs/committer.hpp"

namespace bursar::persistence {

struct retry {
  persistence::group group;
  std::chrono::microseconds delay{};
};

/// What a group showed of its connection.
enum class connection_state { untried, works, fails };

/// Where each job of a group goes next.
struct report {
  /// These have their verdicts.
  std::vector<job_ptr> finished;
  /// These have to be run apart from other jobs.
  std::vector<retry> retries;
  /// These met a server that is down or read-only. They wait in line again.
  std::vector<job_ptr> turned_away;
  connection_state connection = connection_state::untried;
  std::chrono::steady_clock::duration took{};
};

/// Runs groups on one connection. It blocks on the database, but never sleeps or throws.
class worker {
 public:
  /// A job fails for good after this many failed attempts, if its deadline hasn't ended it by then. Only a
  /// commit in doubt is tried for as long as it takes.
  static constexpr int max_failures = 100;

  explicit worker(environment&);

  report run(group);

 private:
  connection_state keep_fresh();
  void attempt(group&);
  void show_in_metrics(const published_catalog&);
  void write(const std::vector<job_ptr>&);
  void settle(group&);
  void note_verdict(const job&);
  void note_failure(const group&, failure, std::string_view cause);
  void set_buyers_aside(const group&, std::string_view cause, report&);
  void plan_retry(group, failure, std::string_view cause, report&);

  environment& shared_;
  std::unique_ptr<store> db_;
  committer committer_;
  catalog_stamp shown_{};
};

}  // namespace bursar::persistence
