// What to do about each way in which a batch can fail.
#pragma once

#include "persistence/committer.hpp"
#include "persistence/surroundings.hpp"

namespace bursar::persistence {

struct retry {
  persistence::batch batch;
  std::chrono::microseconds delay{};
};

/// What a batch showed of its connection.
enum class connection_state { untried, works, fails };

/// Where each job of a batch goes next.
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

/// Runs batches on one connection. It blocks on the database, but never sleeps or throws.
class worker {
 public:
  /// A job fails for good after this many failed attempts, if its deadline hasn't ended it by then. Only a
  /// commit in doubt is tried for as long as it takes.
  static constexpr int max_failures = 100;

  explicit worker(surroundings&);

  report run(batch);

 private:
  connection_state keep_fresh();
  void attempt(batch&);
  void show_in_metrics(const published_catalog&);
  void write(const std::vector<job_ptr>&);
  void settle(batch&);
  void note_failure(const batch&, failure, std::string_view cause);
  void set_buyers_aside(const batch&, std::string_view cause, report&);
  void plan_retry(batch, failure, std::string_view cause, report&);

  surroundings& shared_;
  std::unique_ptr<store> db_;
  committer committer_;
  catalog_stamp shown_{};
};

}  // namespace bursar::persistence
