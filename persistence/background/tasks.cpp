#include "persistence/background/tasks.hpp"

#include <fmt/format.h>

#include "persistence/audit/audit.hpp"
#include "persistence/background/sweeper.hpp"
#include "persistence/store/session_limits.hpp"

namespace bursar::persistence {
namespace {

using namespace std::chrono_literals;
using std::chrono::microseconds;

/// Logs what `work` throws, which may be anything, since a sink is the host's code.
bool succeeds(environment& shared, std::string_view what, const auto& work) {
  try {
    work();
    return true;
  } catch (const std::exception& cause) {
    shared.log.write(log_level::warning, what, fmt::format("{} failed: {}", what, cause.what()));
  } catch (...) {
    shared.log.write(log_level::warning, what, fmt::format("{} failed", what));
  }
  return false;
}

class delivery final : public background_task {
 public:
  delivery(environment& shared, event_sink sink, stall_test is_stalled)
      : shared_(shared), relay_(shared, std::move(sink), std::move(is_stalled)) {}

  microseconds step() override {
    auto made = relay::progress::nothing_pending;
    if (!succeeds(shared_, "delivering events", [&] { made = relay_.step(); })) {
      shared_.instruments.delivery_failures.Increment();
      return backoff(++failures_, 50ms, longest_rest, shared_.random);
    }
    failures_ = 0;
    if (made == relay::progress::another_holds_the_lease) return 500ms;
    idle_steps_ = made == relay::progress::delivered ? 0 : std::min(idle_steps_ + 1, 100);
    return idle_steps_ == 0 ? 0ms : backoff(idle_steps_, 5ms, 200ms, shared_.random);
  }

  void stop() override {
    succeeds(shared_, "releasing the relay's lease", [&] { relay_.resign(); });
  }

 private:
  environment& shared_;
  relay relay_;
  int failures_ = 0;
  int idle_steps_ = 0;
};

class standing_audit final : public background_task {
 public:
  standing_audit(environment& shared, std::chrono::milliseconds interval)
      : shared_(shared), interval_(interval), lease_("audit", 30s, shared) {}

  microseconds step() override {
    if (!db_) db_ = shared_.connect();
    const auto started = shared_.now();
    if (!succeeds(shared_, "the audit", [&] { advance(); })) under_way_.reset();
    // Resting for three times as long as a page took leaves most of the server to the players.
    const auto rest = 3 * std::chrono::ceil<microseconds>(shared_.now() - started);
    if (under_way_) return std::min<microseconds>(rest, longest_rest);
    db_.reset();
    return std::min<microseconds>(interval_, 1min);
  }

  void stop() override {
    if (under_way_) succeeds(shared_, "releasing the audit's lease", [&] { lease_.release(*db_); });
  }

 private:
  void advance() {
    if ((!under_way_ && !is_due()) || !lease_.keep(*db_)) {
      under_way_.reset();
      return;
    }
    if (!under_way_) {
      under_way_.emplace(
          [this](const std::string& mismatch) {
            shared_.log.write(log_level::error, "audit", "audit: " + mismatch);
          },
          shared_.draw_key);
    }
    if (under_way_->step(*db_)) return;
    const auto mismatches = under_way_->found().left();
    lease_.fenced(*db_, [&] { db_->put_audit(mismatches); });
    lease_.release(*db_);
    under_way_.reset();
  }

  bool is_due() {
    const unit_of_work transaction{*db_, isolation::latest};
    const auto last = db_->read_audit();
    return !last || last->age >= interval_ || (last->mismatches != 0 && last->age >= 1h);
  }

  environment& shared_;
  std::chrono::milliseconds interval_;
  lease lease_;
  std::unique_ptr<store> db_;
  std::optional<audit> under_way_;
};

class watch final : public background_task {
 public:
  explicit watch(environment& shared) : shared_(shared), db_(shared.connect()) {}

  microseconds step() override {
    const auto started = shared_.now();
    succeeds(shared_, "reading the gauges", [&] { read_gauges(); });
    // A long outbox takes a while to count, so count it less often.
    return std::clamp<microseconds>(200 * std::chrono::ceil<microseconds>(shared_.now() - started), 1s,
                                    longest_rest);
  }

 private:
  void read_gauges() {
    constexpr std::size_t max_rows = 20'000;
    constexpr auto time_to_release = 10s;
    using seconds = std::chrono::duration<double>;
    const unit_of_work transaction{*db_, isolation::latest};
    // It notices a server that has been demoted.
    db_->read_survey({}).get();
    const auto pending = db_->read_backlog(max_rows);
    const auto now = now_if_any_has_lapsed(*db_, shared_);
    const auto overdue =
        now ? db_->read_lapsed_holds({*now - time_to_release, max_rows}) : std::vector<hold_row>{};
    const auto audited = db_->read_audit().value_or(audit_row{});
    auto& gauges = shared_.instruments;
    gauges.outbox_pending.Set(static_cast<double>(pending.events));
    gauges.oldest_event_seconds.Set(seconds{pending.oldest_age}.count());
    gauges.holds_overdue.Set(static_cast<double>(overdue.size()));
    gauges.oldest_overdue_seconds.Set(
        overdue.empty() ? 0 : seconds{now.value() - overdue.front().until.value()}.count());
    gauges.audit_mismatches.Set(static_cast<double>(audited.mismatches));
    gauges.last_audit_time.Set(seconds{audited.finished.time_since_epoch()}.count());
  }

  environment& shared_;
  std::unique_ptr<store> db_;
};

}  // namespace

std::unique_ptr<background_task> deliver_events(environment& shared, event_sink sink, stall_test is_stalled) {
  return std::make_unique<delivery>(shared, std::move(sink), std::move(is_stalled));
}

std::unique_ptr<background_task> audit_regularly(environment& shared, std::chrono::milliseconds interval) {
  return std::make_unique<standing_audit>(shared, interval);
}

std::unique_ptr<background_task> watch_database(environment& shared) {
  return std::make_unique<watch>(shared);
}

}  // namespace bursar::persistence
