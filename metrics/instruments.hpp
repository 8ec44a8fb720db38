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

  /// `op` is an index into `op_names`.
  void count_result(std::size_t op, const result&);

  /// Counts what a committed write created or destroyed. A change of 0 only makes the counters appear.
  void count_change(std::size_t op, const std::string& asset, amount change);

  /// The gauge appears with the first call, so that a process without an engine has none.
  void show_catalog_version(std::int64_t);

  prometheus::Histogram& request_seconds;
  prometheus::Histogram& commit_seconds;
  prometheus::Histogram& commit_rows;

  prometheus::Counter& deadlock_retries;
  prometheus::Counter& lock_wait_retries;
  prometheus::Counter& connection_retries;
  prometheus::Counter& ambiguous_commits;
  prometheus::Counter& resolved_committed;
  prometheus::Counter& resolved_rolled_back;
  prometheus::Counter& stale_writes;
  prometheus::Counter& events_delivered;
  prometheus::Counter& delivery_failures;

  share commits_in_doubt;
  share pending_requests;
  share queued_jobs;
  share resident_accounts;
  prometheus::Gauge& oldest_doubt_seconds;
  prometheus::Gauge& outbox_pending;
  prometheus::Gauge& oldest_event_seconds;
  prometheus::Gauge& holds_overdue;
  prometheus::Gauge& oldest_overdue_seconds;
  prometheus::Gauge& audit_mismatches;
  prometheus::Gauge& last_audit_time;

 private:
  struct flow {
    prometheus::Counter* created = nullptr;
    prometheus::Counter* destroyed = nullptr;
  };

  std::vector<std::string> op_names_;
  prometheus::Counter& replays_;
  prometheus::Counter& overloaded_;
  /// By op, then by status.
  std::vector<std::array<prometheus::Counter*, 6>> results_;

  prometheus::Family<prometheus::Counter>& created_;
  prometheus::Family<prometheus::Counter>& destroyed_;
  std::once_flag has_catalog_version_;
  prometheus::Gauge* catalog_version_ = nullptr;
  std::mutex flows_mutex_;
  /// By asset, then by op.
  std::map<std::string, std::vector<flow>> flows_;
};

}  // namespace bursar::metrics
