#include "persistence/background/sweeper.hpp"
#include "persistence/background/task.hpp"
#include "persistence/outbox/consumers.hpp"
#include "persistence/store/session_limits.hpp"

namespace bursar::persistence {
namespace {

using namespace std::chrono_literals;
using std::chrono::microseconds;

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
    const unit_of_work transaction{*db_, isolation::snapshot};
    // It notices a server that has been demoted.
    db_->read(query::survey{});
    std::map<std::string, metrics::instruments::backlog> pending;
    for (const auto& [consumer, waiting] : backlogs(*db_, max_rows))
      pending[consumer] = {static_cast<double>(waiting.events), seconds{waiting.oldest_age}.count()};
    const auto now = now_if_any_has_lapsed(*db_, shared_);
    const auto overdue =
        now ? db_->read(query::lapsed_holds{*now - time_to_release, max_rows}) : std::vector<hold_row>{};
    const auto audited = db_->read(query::last_audit{}).value_or(audit_row{});
    auto& gauges = shared_.instruments;
    gauges.show_backlogs(pending);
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

std::unique_ptr<background_task> watch_database(environment& shared) {
  return std::make_unique<watch>(shared);
}

}  // namespace bursar::persistence
