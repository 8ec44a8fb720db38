#include "persistence/jobs/worker.hpp"

#include <fmt/format.h>

#include "economy/request/requests.hpp"
#include "persistence/jobs/loader.hpp"
#include "persistence/jobs/turns.hpp"

namespace bursar::persistence {
namespace {

using namespace std::chrono_literals;

/// A split may cost the neighbours of a locked account another lock wait, so split wide.
constexpr std::size_t split_ways = 32;

bool is_write(const group& work) {
  return std::holds_alternative<submission>(work.jobs.front()->request.task);
}

void move_finished(group& work, report& outcome) {
  std::erase_if(work.jobs, [&](const job_ptr& each) {
    if (each->verdict) outcome.finished.push_back(each);
    return each->verdict.has_value();
  });
}

void fail_hopeless(group& work, failure kind, std::string_view cause, report& outcome) {
  for (const auto& each : work.jobs) {
    if (each->tried.failures < worker::max_failures && !(kind == failure::other && work.jobs.size() == 1))
      continue;
    each->verdict = verdicts::failed{std::string{cause}};
  }
  move_finished(work, outcome);
}

void split(const group& work, report& outcome) {
  const auto part_size = (work.jobs.size() + split_ways - 1) / split_ways;
  for (std::size_t index = 0; index < work.jobs.size(); ++index) {
    if (index % part_size == 0) outcome.retries.emplace_back();
    outcome.retries.back().group.jobs.push_back(work.jobs[index]);
  }
}

void try_again(group work, report& outcome) {
  // A COMMIT that keeps failing may be too large, as Group Replication's error 3100 can mean.
  if (work.jobs.front()->tried.doubts > 1) {
    split(work, outcome);
  } else {
    outcome.retries.push_back({std::move(work)});
  }
}

}  // namespace

worker::worker(environment& shared)
    : shared_(shared), db_(shared.connect()), committer_(*db_, shared.catalogs, shared.events) {}

report worker::run(group work) {
  report outcome;
  if (work.jobs.empty()) outcome.connection = keep_fresh();
  move_finished(work, outcome);
  if (work.jobs.empty()) return outcome;

  const auto started = shared_.now();
  outcome.connection = connection_state::works;
  const auto recover = [&](failure kind, std::string_view cause) {
    if (kind == failure::connection) outcome.connection = connection_state::fails;
    move_finished(work, outcome);
    if (!work.jobs.empty()) plan_retry(std::exchange(work, {}), kind, cause, outcome);
  };
  try {
    attempt(work);
    move_finished(work, outcome);
    if (!work.jobs.empty()) try_again(std::move(work), outcome);
  } catch (const stock_locked& cause) {
    move_finished(work, outcome);
    set_buyers_aside(work, cause.what(), outcome);
  } catch (const store_error& cause) {
    recover(cause.kind(), cause.what());
  } catch (const std::exception& cause) {
    recover(failure::other, metrics::cause_of(cause));
  }
  outcome.took = shared_.now() - started;
  for (const auto& each : outcome.finished) note_verdict(*each);
  return outcome;
}

void worker::note_verdict(const job& finished) {
  const auto& reached = finished.verdict.value();
  if (std::holds_alternative<verdicts::stale>(reached)) shared_.instruments.stale_writes.Increment();
  if (const auto* met = std::get_if<verdicts::locked>(&reached); met != nullptr && !met->accounts.empty()) {
    shared_.instruments.lock_wait_retries.Increment();
    shared_.log.write(
        log_level::warning, "locked",
        fmt::format("another session has locked account {}", economy::in_quotes(met->accounts.front())));
  }
  if (const auto* failed = std::get_if<verdicts::failed>(&reached)) {
    shared_.log.write(log_level::error, "failed",
                      fmt::format("{} failed: {}", describe(finished), failed->cause));
  }
}

connection_state worker::keep_fresh() {
  try {
    show_in_metrics(*shared_.catalogs.refresh(*db_));
    return connection_state::works;
  } catch (const std::exception& cause) {
    shared_.log.write(log_level::warning, "connection",
                      fmt::format("checking the catalog failed: {}", metrics::cause_of(cause)));
    return connection_state::fails;
  }
}

void worker::attempt(group& work) {
  if (work.in_doubt_since) {
    settle(work);
  } else if (is_write(work)) {
    write(work.jobs);
    committer_.trace_locks(work.jobs);
  } else {
    settle_turns(*db_, work.jobs);
    std::vector<job_ptr> loads;
    std::ranges::copy_if(work.jobs, std::back_inserter(loads),
                         [](const job_ptr& each) { return !each->verdict; });
    run_loads(*db_, shared_.catalogs, loads);
  }
  show_in_metrics(*shared_.catalogs.latest());
}

void worker::show_in_metrics(const published_catalog& current) {
  shared_.instruments.show_catalog_version(current.terms.version);
  if (std::exchange(shown_, current.stamp) == current.stamp) return;
  for (const auto& [asset, terms] : current.terms.assets) {
    if (terms.ceiling) shared_.instruments.count_ceiling_refusals(asset, 0);
  }
  // In a larger catalog, the labels are kept for the assets that are used first.
  if (current.terms.assets.size() > metrics::instruments::max_asset_labels) return;
  for (const auto& [asset, terms] : current.terms.assets) {
    for (std::size_t op = 0; op < economy::op_summaries.size(); ++op) {
      if (economy::op_summaries.at(op).changes_supply) shared_.instruments.count_change(op, asset, 0);
    }
  }
}

void worker::write(const std::vector<job_ptr>& jobs) {
  const auto started = shared_.now();
  committer_.write(jobs);
  std::size_t rows = 0;
  for (const auto& each : jobs) {
    if (each->ended_as<verdicts::done>())
      rows += std::get<submission>(each->request.task).changes.rows.size();
  }
  if (rows == 0) return;
  ++shared_.unsorted_commits;
  shared_.instruments.commit_rows.Observe(static_cast<double>(rows));
  shared_.instruments.commit_seconds.Observe(std::chrono::duration<double>{shared_.now() - started}.count());
}

void worker::settle(group& work) {
  const auto outcome = committer_.settle(work.jobs);
  work.in_doubt_since.reset();
  if (outcome == commit_outcome::archived) return;
  const bool durable = outcome == commit_outcome::durable;
  (durable ? shared_.instruments.resolved_committed : shared_.instruments.resolved_rolled_back).Increment();
  shared_.log.write(
      log_level::info, "settled",
      fmt::format("the commit of {} was {}", describe(*work.jobs.front()), durable ? "made" : "rolled back"));
}

void worker::note_failure(const group& work, failure kind, std::string_view cause) {
  auto& counters = shared_.instruments;
  std::string_view topic = "failure";
  const auto count = [&](std::string_view name, prometheus::Counter& counter) {
    topic = name;
    if (is_write(work)) counter.Increment();
  };
  if (kind == failure::deadlock) count("deadlock", counters.deadlock_retries);
  if (kind == failure::lock_wait_timeout) count("lock wait timeout", counters.lock_wait_retries);
  if (kind == failure::connection) count("connection", counters.connection_retries);
  if (kind == failure::in_doubt && !work.in_doubt_since) count("commit in doubt", counters.ambiguous_commits);
  const auto& first = *work.jobs.front();
  shared_.log.write(
      log_level::warning, topic,
      fmt::format("{}: attempt {} {} {}, in a group of {}: {}", topic, first.tried.failures,
                  work.in_doubt_since ? "to settle" : "at", describe(first), work.jobs.size(), cause));
}

void worker::set_buyers_aside(const group& work, std::string_view cause, report& outcome) {
  group buyers;
  group others;
  for (const auto& each : work.jobs) {
    ++each->tried.failures;
    (std::get<submission>(each->request.task).sales.empty() ? others : buyers).jobs.push_back(each);
  }
  note_failure(buyers, failure::lock_wait_timeout, cause);
  if (!others.jobs.empty()) outcome.retries.push_back({std::move(others)});
  fail_hopeless(buyers, failure::lock_wait_timeout, cause, outcome);
  if (!buyers.jobs.empty())
    outcome.retries.push_back({std::move(buyers), backoff(1, 500ms, 500ms, shared_.random)});
}

void worker::plan_retry(group work, failure kind, std::string_view cause, report& outcome) {
  const bool tested_for_locks = std::ranges::any_of(work.jobs, &job::tests_for_locks);
  for (const auto& each : work.jobs) {
    ++each->tried.failures;
    if (kind == failure::lock_wait_timeout) each->tried.met_lock = true;
    if (kind == failure::in_doubt && !work.in_doubt_since) ++each->tried.doubts;
  }
  note_failure(work, kind, cause);
  const auto delay = backoff(work.jobs.front()->tried.failures, 2ms, 500ms, shared_.random);
  if (kind == failure::in_doubt && !work.in_doubt_since) work.in_doubt_since = shared_.now();
  if (work.in_doubt_since) {
    outcome.retries.push_back({std::move(work), delay});
    return;
  }

  const bool unexplained = kind == failure::other || kind == failure::duplicate || kind == failure::stale;
  fail_hopeless(work, kind, cause, outcome);
  if (work.jobs.empty()) return;

  // Loads wait only for a lock on a whole table, which delays every other load too.
  const bool blocked = kind == failure::lock_wait_timeout;
  const bool untraced_lock = blocked && tested_for_locks;
  if (kind == failure::connection || (blocked && !is_write(work))) {
    outcome.turned_away = std::move(work.jobs);
  } else if ((unexplained || untraced_lock) && work.jobs.size() > 1) {
    split(work, outcome);
  } else if (untraced_lock) {
    work.jobs.front()->verdict = verdicts::locked{};
    move_finished(work, outcome);
  } else {
    outcome.retries.push_back({std::move(work), delay});
  }
}

}  // namespace bursar::persistence
