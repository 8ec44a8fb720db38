#include "events/delivery.hpp"

#include "persistence/store/session_limits.hpp"

namespace bursar::events {
namespace {

using namespace std::chrono_literals;
using persistence::backoff;
using std::chrono::microseconds;

class delivery final : public persistence::background_task {
 public:
  delivery(persistence::environment& shared, event_sink sink, stall_test is_stalled)
      : shared_(shared), relay_(shared, std::move(sink), std::move(is_stalled)) {}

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

std::unique_ptr<persistence::background_task> deliver_events(persistence::environment& shared,
                                                             event_sink sink, stall_test is_stalled) {
  return std::make_unique<delivery>(shared, std::move(sink), std::move(is_stalled));
}

}  // namespace bursar::events
