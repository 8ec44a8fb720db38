#include "gateway/readiness.hpp"

#include "actors/engine_access.hpp"
#include "persistence/store/session_limits.hpp"

namespace bursar::http {
namespace {

constexpr std::chrono::milliseconds between_looks{500};
constexpr std::chrono::seconds answer_lifetime{3};

}  // namespace

readiness::readiness(const engine& running)
    : shared_(actors::engine_access::environment_of(running)),
      db_(shared_.connect()),
      lease_name_(fmt::format("ready:{}", persistence::random_id<std::int64_t>(shared_.random))) {
  look();
  thread_ = std::jthread{[this](const std::stop_token& stop) {
    for (;; look()) {
      std::unique_lock lock{mutex_};
      if (pause_.wait_for(lock, stop, between_looks, [&] { return stop.stop_requested(); })) return;
    }
  }};
}

economy::fault readiness::fault() const {
  const std::scoped_lock lock{mutex_};
  if (!fault_ && shared_.now() - looked_at_ > answer_lifetime) return "the database doesn't answer";
  return fault_;
}

void readiness::look() {
  auto found = find_fault();
  const std::scoped_lock lock{mutex_};
  fault_ = std::move(found);
  looked_at_ = shared_.now();
}

economy::fault readiness::find_fault() try {
  const persistence::unit_of_work transaction{*db_, persistence::isolation::latest};
  const auto clock = persistence::offset_of(shared_.calendar_now());
  const auto server = db_->read(persistence::query::survey{});
  if (server.read_only) return "the database is read-only, or a replica";
  if (server.risk) return server.risk;
  if (auto wrong = persistence::clock_fault(clock, server.clock)) return wrong;
  // A write that is rolled back meets a lost privilege or a backup's lock, and adds nothing to the binary
  // log.
  db_->read(persistence::query::lock_lease{lease_name_});
  // Only a real COMMIT shows a primary that waits for its replica, or for room on its disk.
  if (shared_.instruments.oldest_doubt_seconds.Value() > persistence::session_idle_limit.count())
    return "the database doesn't finish a commit";
  return std::nullopt;
} catch (const std::exception& cause) {
  shared_.log.write(log_level::warning, "ready", fmt::format("not ready: {}", metrics::cause_of(cause)));
  const auto* failed = dynamic_cast<const persistence::store_error*>(&cause);
  return failed != nullptr && failed->kind() == persistence::failure::connection
             ? "the database can't be reached, or is read-only or a replica: see the gateway's log"
             : "the database takes no write, for its schema, a lock or a privilege: see the gateway's log";
}

}  // namespace bursar::http
