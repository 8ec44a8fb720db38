#include "events/relay.hpp"

#include "persistence/outbox/sorting.hpp"
#include "persistence/store/session_limits.hpp"

namespace bursar::events {
namespace {

using namespace std::chrono_literals;
using persistence::backoff;
using std::chrono::microseconds;

class delivery final : public persistence::background_task {
 public:
  delivery(persistence::environment& shared, consumer to) : shared_(shared), relay_(shared, std::move(to)) {}

  microseconds step() override {
    auto made = relay::progress::nothing_pending;
    if (!succeeds(shared_, "delivering events", [&] { made = relay_.step(); })) {
      shared_.instruments.delivery_failures.Increment();
      return backoff(++failures_, 50ms, persistence::longest_rest, shared_.random);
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
  persistence::environment& shared_;
  relay relay_;
  int failures_ = 0;
  int idle_steps_ = 0;
};

}  // namespace

relay::relay(persistence::environment& shared, consumer to)
    : shared_(shared),
      consumer_(std::move(to)),
      db_(shared.connect()),
      lease_("relay:" + consumer_.name, lease_term, shared),
      queue_(consumer_.name, shared.log) {}

relay::progress relay::step() {
  const bool stands_by = !lease_.keep(*db_);
  if (std::exchange(stands_by_, stands_by) != stands_by) {
    shared_.log.write(
        log_level::info, "standing by",
        fmt::format("consumer {}: {}", economy::in_quotes(consumer_.name),
                    stands_by ? "another process is delivering its events, so this one stands by"
                              : "this process takes over"));
  }
  if (stands_by) return progress::another_holds_the_lease;
  const bool has_unsorted = persistence::sort_outbox(*db_);
  const auto page = queue_.read_after(*db_, 0, taken_);
  if (page.is_empty()) {
    taken_.clear();
    return has_unsorted ? progress::delivered : progress::nothing_pending;
  }
  // Only a relay that keeps losing its lease gathers so many.
  if (taken_.size() > 16 * queue_reader::max_events) taken_ = {page.given.begin(), page.given.end()};
  if (!page.events.empty()) offer(page.events);
  if (page.ids.empty()) return progress::delivered;
  if (lease_.fenced(*db_, [&] { db_->apply(persistence::change::delete_queued{page.ids}); })) {
    for (const auto& id : page.given) taken_.erase(id);
    for (const auto& each : page.events) taken_.erase(each.id);
  } else {
    shared_.log.write(log_level::warning, "relay",
                      "the relay lost its lease, so another may deliver its last events again");
  }
  return progress::delivered;
}

void relay::offer(const std::vector<event>& events) {
  std::promise<void> returned;
  auto renewals = std::async(std::launch::async, &relay::keep_lease_until, this, returned.get_future());
  {
    const auto ends_renewals = std::move(returned);
    consumer_.sink(events);
  }
  for (const auto& each : events) taken_.insert(each.id);
  shared_.instruments.events_delivered.Increment(static_cast<double>(events.size()));
  // If the connection was lost, this throws. After a failover, the same ids may belong to other events.
  renewals.get();
}

void relay::keep_lease_until(const std::future<void>& sink_returned) {
  constexpr std::chrono::seconds period{1};
  for (auto running_for = period; sink_returned.wait_for(period) == std::future_status::timeout;
       running_for += period) {
    if (consumer_.is_stalled(running_for)) {
      shared_.log.write(log_level::warning, "relay",
                        "the events aren't being taken, so the relay gives up its lease");
      return resign();
    }
    lease_.keep(*db_);
  }
}

void relay::resign() {
  lease_.release(*db_);
}

std::unique_ptr<persistence::background_task> deliver_events(persistence::environment& shared, consumer to) {
  return std::make_unique<delivery>(shared, std::move(to));
}

}  // namespace bursar::events
