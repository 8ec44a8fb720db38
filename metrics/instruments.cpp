#include "metrics/instruments.hpp"

#include <prometheus/registry.h>

namespace bursar::metrics {
namespace {

using prometheus::Registry;

auto& counters(Registry& registry, const std::string& name, const std::string& help) {
  return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
}

auto& counter(Registry& registry, const std::string& name, const std::string& help) {
  return counters(registry, name, help).Add({});
}

auto& gauge(Registry& registry, const std::string& name, const std::string& help) {
  return prometheus::BuildGauge().Name(name).Help(help).Register(registry).Add({});
}

auto& histogram(Registry& registry, const std::string& name, const std::string& help,
                const std::vector<double>& bounds) {
  return prometheus::BuildHistogram().Name(name).Help(help).Register(registry).Add({}, bounds);
}

auto& latency(Registry& registry, const std::string& name, const std::string& help) {
  return histogram(registry, name, help,
                   {0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10});
}

auto& retries(Registry& registry, const std::string& reason) {
  return counters(registry, "bursar_commit_retries_total", "Commits that were tried again.")
      .Add({{"reason", reason}});
}

auto& resolved(Registry& registry, const std::string& outcome) {
  return counters(registry, "bursar_commit_ambiguous_resolved_total", "Commits in doubt that were settled.")
      .Add({{"outcome", outcome}});
}

}  // namespace

instruments::instruments(std::shared_ptr<Registry> registry, std::span<const std::string_view> op_names)
    : registry_(registry ? std::move(registry) : std::make_shared<Registry>()),
      request_seconds(
          latency(*registry_, "bursar_request_duration_seconds", "From a request to its result.")),
      commit_seconds(latency(*registry_, "bursar_commit_duration_seconds",
                             "From a group's first statement to its commit.")),
      commit_rows(histogram(*registry_, "bursar_commit_batch_size", "Transaction rows in each commit.",
                            {1, 2, 5, 10, 25, 50, 100, 250, 500, 1000, 2000})),
      deadlock_retries(retries(*registry_, "deadlock")),
      lock_wait_retries(retries(*registry_, "lock_wait_timeout")),
      connection_retries(retries(*registry_, "connection")),
      ambiguous_commits(
          counter(*registry_, "bursar_commit_ambiguous_total", "Commits whose answer was lost.")),
      resolved_committed(resolved(*registry_, "committed")),
      resolved_rolled_back(resolved(*registry_, "rolled_back")),
      stale_writes(counter(*registry_, "bursar_stale_writes_total",
                           "Writes sent back since another owner wrote first.")),
      events_delivered(
          counter(*registry_, "bursar_events_delivered_total", "Events that the sink acknowledged.")),
      delivery_failures(
          counter(*registry_, "bursar_event_delivery_failures_total", "Deliveries that failed.")),
      commits_in_doubt(gauge(*registry_, "bursar_commits_in_doubt", "Commits that are in doubt now.")),
      pending_requests(gauge(*registry_, "bursar_requests_pending", "Requests accepted and not finished.")),
      queued_jobs(
          gauge(*registry_, "bursar_database_queue_depth", "Loads and writes waiting for a connection.")),
      resident_accounts(gauge(*registry_, "bursar_resident_accounts", "Accounts in memory.")),
      oldest_doubt_seconds(gauge(*registry_, "bursar_commit_in_doubt_oldest_age_seconds",
                                 "Age of the oldest commit in doubt.")),
      outbox_pending(gauge(*registry_, "bursar_outbox_pending", "Events waiting for delivery.")),
      oldest_event_seconds(
          gauge(*registry_, "bursar_outbox_oldest_age_seconds", "Age of the oldest waiting event.")),
      holds_overdue(
          gauge(*registry_, "bursar_holds_overdue", "Holds that lapsed over 10 s ago, and aren't released.")),
      oldest_overdue_seconds(
          gauge(*registry_, "bursar_holds_overdue_oldest_age_seconds", "Since the first of those lapsed.")),
      audit_mismatches(
          gauge(*registry_, "bursar_audit_mismatches", "Faults that the last scheduled audit found.")),
      last_audit_time(gauge(*registry_, "bursar_audit_last_run_timestamp_seconds",
                            "When the last scheduled audit ended.")),
      op_names_(op_names.begin(), op_names.end()),
      replays_(counter(*registry_, "bursar_replays_total", "Requests answered with an earlier result.")),
      overloaded_(counter(*registry_, "bursar_overloaded_total", "Requests turned away as overloaded.")),
      created_(counters(*registry_, "bursar_asset_created_total", "Units that entered the economy.")),
      destroyed_(counters(*registry_, "bursar_asset_destroyed_total", "Units that left the economy.")) {
  auto& family = counters(*registry_, "bursar_requests_total", "Requests answered.");
  for (const auto& op : op_names_) {
    auto& by_status = results_.emplace_back();
    for (std::size_t index = 0; index < by_status.size(); ++index) {
      by_status.at(index) =
          &family.Add({{"op", op}, {"status", std::string{to_string(static_cast<status>(index))}}});
    }
  }
}

void instruments::count_result(std::size_t op, const result& reply) {
  results_.at(op).at(static_cast<std::size_t>(reply.status))->Increment();
  if (reply.replayed) replays_.Increment();
  if (reply.error == error_code::overloaded) overloaded_.Increment();
}

void instruments::show_catalog_version(std::int64_t version) {
  std::call_once(has_catalog_version_, [this] {
    catalog_version_ = &gauge(*registry_, "bursar_catalog_version", "The catalog in use.");
  });
  catalog_version_->Set(static_cast<double>(version));
}

void instruments::count_change(std::size_t op, const std::string& asset, amount change) {
  const std::scoped_lock lock{flows_mutex_};
  auto labelled = flows_.find(asset);
  if (labelled == flows_.end()) {
    labelled =
        flows_.try_emplace(flows_.size() < max_asset_labels ? asset : "#other", op_names_.size()).first;
  }
  auto& [created, destroyed] = labelled->second.at(op);
  if (created == nullptr) {
    const prometheus::Labels labels{{"asset", labelled->first}, {"op", op_names_[op]}};
    created = &created_.Add(labels);
    destroyed = &destroyed_.Add(labels);
  }
  (change > 0 ? created : destroyed)->Increment(std::abs(static_cast<double>(change)));
}

}  // namespace bursar::metrics
