#include "metrics/instruments.hpp"

#include <utility>

#include <prometheus/registry.h>

namespace bursar::metrics {

prometheus::Family<prometheus::Counter>& instruments::counters(const char* name, const char* help) {
  return prometheus::BuildCounter().Name(name).Help(help).Register(*registry_);
}

prometheus::Counter& instruments::counter(const char* name, const char* help) {
  return counters(name, help).Add({});
}

prometheus::Family<prometheus::Gauge>& instruments::gauges(const char* name, const char* help) {
  return prometheus::BuildGauge().Name(name).Help(help).Register(*registry_);
}

prometheus::Gauge& instruments::gauge(const char* name, const char* help) {
  return gauges(name, help).Add({});
}

prometheus::Histogram& instruments::histogram(const char* name, const char* help,
                                              const std::vector<double>& bounds) {
  return prometheus::BuildHistogram().Name(name).Help(help).Register(*registry_).Add({}, bounds);
}

prometheus::Histogram& instruments::latency(const char* name, const char* help) {
  return histogram(name, help,
                   {0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10});
}

prometheus::Counter& instruments::retries(const char* reason) {
  return counters("bursar_commit_retries_total", "Commits that were tried again.").Add({{"reason", reason}});
}

prometheus::Counter& instruments::resolved(const char* outcome) {
  return counters("bursar_commit_ambiguous_resolved_total", "Commits in doubt that were settled.")
      .Add({{"outcome", outcome}});
}

instruments::instruments(std::shared_ptr<prometheus::Registry> registry,
                         std::span<const std::string_view> op_names)
    : registry_(registry ? std::move(registry) : std::make_shared<prometheus::Registry>()),
      op_names_(op_names.begin(), op_names.end()) {
  auto& family = counters("bursar_requests_total", "Requests answered.");
  for (const auto& op : op_names_) {
    auto& by_status = results_.emplace_back();
    if (op.empty()) continue;
    for (std::size_t index = 0; index < by_status.size(); ++index) {
      by_status.at(index) =
          &family.Add({{"op", op}, {"status", std::string{to_string(static_cast<status>(index))}}});
    }
  }
}

void instruments::count_result(std::size_t op, const result& reply) {
  if (op_names_.at(op).empty()) return;
  results_.at(op).at(static_cast<std::size_t>(reply.status))->Increment();
  if (reply.replayed) replays_.Increment();
  if (reply.error == error_code::overloaded) overloaded_.Increment();
}

void instruments::show_catalog_version(std::int64_t version) {
  std::call_once(has_catalog_version_,
                 [this] { catalog_version_ = &gauge("bursar_catalog_version", "The catalog in use."); });
  catalog_version_->Set(static_cast<double>(version));
}

void instruments::show_backlogs(const std::map<std::string, backlog>& consumers) {
  // Engines may share a registry, and one mustn't remove the gauge that another is setting.
  static std::mutex every_registry;
  const std::scoped_lock lock{every_registry};
  for (const auto& [name, last] : std::exchange(backlogs_shown_, consumers)) {
    if (consumers.contains(name)) continue;
    for (auto* family : {&pending_events_, &oldest_event_seconds_})
      family->Remove(&family->Add({{"consumer", name}}));
  }
  for (const auto& [name, waiting] : consumers) {
    pending_events_.Add({{"consumer", name}}).Set(waiting.events);
    oldest_event_seconds_.Add({{"consumer", name}}).Set(waiting.oldest_age_seconds);
  }
}

void instruments::count_ceiling_refusals(const std::string& asset, std::size_t count) {
  const std::scoped_lock lock{flows_mutex_};
  const bool has_label = refusals_by_asset_.size() < max_asset_labels || refusals_by_asset_.contains(asset);
  const auto label = has_label ? asset : "#other";
  auto& refusals = refusals_by_asset_[label];
  if (refusals == nullptr) refusals = &ceiling_refusals_.Add({{"asset", label}});
  refusals->Increment(static_cast<double>(count));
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
