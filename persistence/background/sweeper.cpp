#include "persistence/background/sweeper.hpp"

#include <deque>
#include <mutex>
#include <set>

#include <fmt/format.h>

#include "persistence/database.hpp"
#include "persistence/store/session_limits.hpp"

namespace bursar::persistence {
namespace {

using namespace std::chrono_literals;
using std::chrono::microseconds;

constexpr std::size_t page_rows = 4096;

/// The sweeps whose results have come, on other threads.
class arrivals {
 public:
  struct arrival {
    std::string account;
    bool has_more;
  };

  void add(arrival next) {
    const std::scoped_lock lock{mutex_};
    arrived_.push_back(std::move(next));
  }

  std::vector<arrival> take() {
    const std::scoped_lock lock{mutex_};
    return std::exchange(arrived_, {});
  }

 private:
  std::mutex mutex_;
  std::vector<arrival> arrived_;
};

/// Goes through the lapsed holds in passes. An account that fails waits for the next pass, and delays no
/// other.
class sweeper final : public background_task {
 public:
  sweeper(environment& shared, request_sink submit, std::size_t window)
      : shared_(shared), submit_(std::move(submit)), window_(window), db_(shared.connect()) {
    // A command that ends at once leaves other accounts alone.
    rest();
  }

  microseconds step() override {
    for (auto& [account, has_more] : arrivals_->take()) {
      in_flight_.erase(account);
      if (has_more) waiting_.push_back(std::move(account));
    }
    if (shared_.now() >= next_read_ || (pass_ && waiting_.empty())) read_on();
    for (; !waiting_.empty() && in_flight_.size() < window_; waiting_.pop_front()) send(waiting_.front());
    if (pass_ || !in_flight_.empty()) return 5ms;
    return std::max(std::chrono::ceil<microseconds>(next_read_ - shared_.now()), 0us);
  }

 private:
  void rest() { next_read_ = shared_.now() + backoff(1, longest_rest / 2, longest_rest / 2, shared_.random); }

  void read_on() {
    try {
      const unit_of_work transaction{*db_, isolation::latest};
      // This also keeps the connection open while a page is waiting.
      if (db_->read(query::survey{}).read_only) {
        pass_.reset();
      } else if (waiting_.empty()) {
        read_page();
      }
    } catch (const std::exception& cause) {
      pass_.reset();
      shared_.log.write(log_level::warning, "sweep",
                        fmt::format("looking for lapsed holds failed: {}", cause.what()));
    }
    rest();
  }

  void read_page() {
    if (!pass_) {
      const auto now = now_if_any_has_lapsed(*db_, shared_);
      if (!now) return;
      require_right_clock(*db_, *now);
      pass_ = query::lapsed_holds{*now, page_rows};
    }
    const auto lapsed = db_->read(*pass_);
    std::set<std::string_view> seen;
    for (const auto& each : lapsed) {
      if (seen.insert(each.at.account).second) waiting_.push_back(each.at.account);
    }
    // Engines that began at the same account would collide at each one.
    if (!waiting_.empty())
      std::rotate(waiting_.begin(),
                  waiting_.begin() + static_cast<std::ptrdiff_t>(shared_.random() % waiting_.size()),
                  waiting_.end());
    if (lapsed.size() < page_rows) return pass_.reset();
    pass_->after = {lapsed.back().until.value(), lapsed.back().at.account};
  }

  void send(const std::string& account) {
    if (!in_flight_.insert(account).second) return;
    submit_({.account = account, .op = sweep{}}, [account, heard = arrivals_](const result& reply) {
      heard->add({account, reply.next.has_value()});
    });
  }

  environment& shared_;
  request_sink submit_;
  std::size_t window_;
  std::unique_ptr<store> db_;
  /// The next page, while a pass is under way.
  std::optional<query::lapsed_holds> pass_;
  instant next_read_;
  std::deque<std::string> waiting_;
  std::set<std::string> in_flight_;
  std::shared_ptr<arrivals> arrivals_ = std::make_shared<arrivals>();
};

}  // namespace

std::optional<timestamp> now_if_any_has_lapsed(store& db, const environment& shared) {
  const auto first = db.read(query::lapsed_holds{timestamp::max(), 1});
  if (first.empty()) return std::nullopt;
  const auto now = shared.calendar_now();
  return first.front().until <= now ? std::optional{now} : std::nullopt;
}

std::unique_ptr<background_task> sweep_holds(environment& shared, request_sink submit, std::size_t window) {
  return std::make_unique<sweeper>(shared, std::move(submit), window);
}

}  // namespace bursar::persistence
