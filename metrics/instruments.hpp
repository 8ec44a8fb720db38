// Every metric of an engine. docs/operations/monitoring.md explains them.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include <prometheus/counter.h>
#include <prometheus/family.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>

#include <bursar/settings.hpp>

namespace bursar::metrics {

/// A gauge that engines with one registry add up in. It takes its share back when it is destroyed.
class share {
 public:
  explicit share(prometheus::Gauge& total) : total_(total) {}
  share(const share&) = delete;
  share& operator=(const share&) = delete;
  ~share() { set(0); }

  /// From one thread at a time.
  void set(std::size_t value) {
    total_.Increment(static_cast<double>(value) - static_cast<double>(value_));
    value_ = value;
  }

 private:
  prometheus::Gauge& total_;
  std::size_t value_ = 0;
};

/// Thread-safe.
class instruments {
  std::shared_ptr<prometheus::Registry> registry_;

 public:
  /// Assets beyond this many are counted under the label `#other`.
  static constexpr std::size_t max_asset_labels = 100;

  /// With no registry, the metrics go to one that nobody reads.
  instruments(std::shared_ptr<prometheus::Registry>, std::span<const std::string_view> op_names);

  /// `op` is an index into `op_names`. An op whose name is empty isn't counted.
  void count_result(std::size_t op, const result&);

  /// Counts what a committed write created or destroyed. A change of 0 only makes the counters appear.
  void count_change(std::size_t op, const std::string& asset, amount change);

  /// A count of 0 only makes the counter appear.
  void count_ceiling_refusals(const std::string& asset, std::size_t count);

  struct backlog {
    double events = 0;
    double oldest_age_seconds = 0;
  };
  /// By consumer. The gauges of those that it showed last time, and that are missing now, go.
  void show_backlogs(const std::map<std::string, backlog>&);

  /// The gauge appears with the first call, so that a process without an engine has none.
  void show_catalog_version(std::int64_t);

  prometheus::Histogram& request_seconds =
      latency("bursar_request_duration_seconds", "From a request to its result.");
  prometheus::Histogram& commit_seconds =
      latency("bursar_commit_duration_seconds", "From a group's first statement to its commit.");
  prometheus::Histogram& commit_rows =
      histogram("bursar_commit_batch_size", "Transaction rows in each commit.",
                {1, 2, 5, 10, 25, 50, 100, 250, 500, 1000, 2000});

  prometheus::Counter& deadlock_retries = retries("deadlock");
  prometheus::Counter& lock_wait_retries = retries("lock_wait_timeout");
  prometheus::Counter& connection_retries = retries("connection");
  prometheus::Counter& ambiguous_commits =
      counter("bursar_commit_ambiguous_total", "Commits whose answer was lost.");
  prometheus::Counter& resolved_committed = resolved("committed");
  prometheus::Counter& resolved_rolled_back = resolved("rolled_back");
  prometheus::Counter& stale_writes =
      counter("bursar_stale_writes_total", "Writes sent back since another owner wrote first.");
  prometheus::Counter& events_delivered =
      counter("bursar_events_delivered_total", "Events that the sink acknowledged.");
  prometheus::Counter& delivery_failures =
      counter("bursar_event_delivery_failures_total", "Deliveries that failed.");

  share commits_in_doubt{gauge("bursar_commits_in_doubt", "Commits that are in doubt now.")};
  share pending_requests{gauge("bursar_requests_pending", "Requests accepted and not finished.")};
  share queued_jobs{gauge("bursar_database_queue_depth", "Loads and writes waiting for a connection.")};
  share resident_accounts{gauge("bursar_resident_accounts", "Accounts in memory.")};
  prometheus::Gauge& oldest_doubt_seconds =
      gauge("bursar_commit_in_doubt_oldest_age_seconds", "Age of the oldest commit in doubt.");
  prometheus::Gauge& holds_overdue =
      gauge("bursar_holds_overdue", "Holds that lapsed over 10 s ago, and aren't released.");
  prometheus::Gauge& oldest_overdue_seconds =
      gauge("bursar_holds_overdue_oldest_age_seconds", "Since the first of those lapsed.");
  prometheus::Gauge& audit_mismatches =
      gauge("bursar_audit_mismatches", "Faults that the last scheduled audit found.");
  prometheus::Gauge& last_audit_time =
      gauge("bursar_audit_last_run_timestamp_seconds", "When the last scheduled audit ended.");

 private:
  struct flow {
    prometheus::Counter* created = nullptr;
    prometheus::Counter* destroyed = nullptr;
  };

  prometheus::Family<prometheus::Counter>& counters(const char* name, const char* help);
  prometheus::Counter& counter(const char* name, const char* help);
  prometheus::Family<prometheus::Gauge>& gauges(const char* name, const char* help);
  prometheus::Gauge& gauge(const char* name, const char* help);
  prometheus::Histogram& histogram(const char* name, const char* help, const std::vector<double>& bounds);
  prometheus::Histogram& latency(const char* name, const char* help);
  prometheus::Counter& retries(const char* reason);
  prometheus::Counter& resolved(const char* outcome);

  std::vector<std::string> op_names_;
  prometheus::Counter& replays_ =
      counter("bursar_replays_total", "Requests answered with an earlier result.");
  prometheus::Counter& overloaded_ =
      counter("bursar_overloaded_total", "Requests turned away as overloaded.");
  /// By op, then by status.
  std::vector<std::array<prometheus::Counter*, 6>> results_;

  prometheus::Family<prometheus::Counter>& created_ =
      counters("bursar_asset_created_total", "Units that entered the economy.");
  prometheus::Family<prometheus::Counter>& destroyed_ =
      counters("bursar_asset_destroyed_total", "Units that left the economy.");
  prometheus::Family<prometheus::Counter>& ceiling_refusals_ =
      counters("bursar_ceiling_refusals_total", "Requests refused at an asset's ceiling.");
  prometheus::Family<prometheus::Gauge>& pending_events_ =
      gauges("bursar_outbox_pending", "Events waiting for a consumer.");
  prometheus::Family<prometheus::Gauge>& oldest_event_seconds_ =
      gauges("bursar_outbox_oldest_age_seconds", "Age of a consumer's oldest waiting event.");
  std::map<std::string, backlog> backlogs_shown_;
  std::once_flag has_catalog_version_;
  prometheus::Gauge* catalog_version_ = nullptr;
  std::mutex flows_mutex_;
  /// By asset, then by op.
  std::map<std::string, std::vector<flow>> flows_;
  std::map<std::string, prometheus::Counter*> refusals_by_asset_;
};

}  // namespace bursar::metrics
