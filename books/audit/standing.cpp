#include "books/audit/standing.hpp"

#include "books/audit/audit.hpp"
#include "persistence/background/lease.hpp"
#include "persistence/store/session_limits.hpp"

namespace bursar::books {
namespace {

using namespace std::chrono_literals;
using std::chrono::microseconds;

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
    lease_.fenced(*db_, [&] { db_->apply(change::put_audit{mismatches}); });
    lease_.release(*db_);
    under_way_.reset();
  }

  bool is_due() {
    const unit_of_work transaction{*db_, isolation::latest};
    const auto last = db_->read(query::last_audit{});
    return !last || last->age >= interval_ || (last->mismatches != 0 && last->age >= 1h);
  }

  environment& shared_;
  std::chrono::milliseconds interval_;
  lease lease_;
  std::unique_ptr<store> db_;
  std::optional<audit> under_way_;
};

}  // namespace

std::unique_ptr<background_task> audit_regularly(environment& shared, std::chrono::milliseconds interval) {
  return std::make_unique<standing_audit>(shared, interval);
}

}  // namespace bursar::books
