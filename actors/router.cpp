#include <list>

#include <absl/container/flat_hash_map.h>
#include <boost/container/static_vector.hpp>

#include "actors/interfaces.hpp"
#include "actors/prefetch.hpp"

namespace bursar::actors {
namespace {

using namespace std::chrono_literals;

constexpr auto drain_time = 3s;
constexpr auto review_period = 25ms;

/// Their accounts then decide them while both are still in the processor's cache.
constexpr std::size_t calls_in_a_step = 32;

/// The resident accounts. One leaves only when no call names it, and then simply loses its last handle:
/// nothing is in its mailbox to be lost.
class residents {
 public:
  struct resident {
    std::string id;
    account_actor actor;
    instant last_used;
  };

  explicit residents(const admission& calls) : calls_(calls) {}

  /// The resident lasts until the next `passivate`.
  resident& use(const std::string& id, instant now, const auto& spawn) {
    if (const auto found = index_.find(id); found != index_.end()) {
      by_last_use_.splice(by_last_use_.end(), by_last_use_, found->second);
    } else {
      by_last_use_.push_back({id, spawn(), now});
      index_.emplace(by_last_use_.back().id, std::prev(by_last_use_.end()));
    }
    by_last_use_.back().last_used = now;
    return by_last_use_.back();
  }

  /// Looks at up to `max_steps` of the longest unused, and drops those past `bound` or unused since
  /// `idle_since`.
  void passivate(std::size_t bound, instant idle_since, std::size_t max_steps) {
    for (auto steps = std::min(max_steps, size()); steps != 0; --steps) {
      const auto oldest = by_last_use_.begin();
      if (size() <= bound && oldest->last_used > idle_since) return;
      if (!calls_.has_pending(oldest->id)) {
        if (caf::actor_cast<caf::actor_control_block*>(oldest->actor)->strong_refs > 1)
          lingering_.push_back(oldest->actor.address());
        index_.erase(oldest->id);
        by_last_use_.erase(oldest);
      } else {
        by_last_use_.splice(by_last_use_.end(), by_last_use_, oldest);
      }
    }
  }

  [[nodiscard]] const resident* find(std::string_view id) const {
    const auto found = index_.find(id);
    return found != index_.end() ? &*found->second : nullptr;
  }

  void prefetch(std::string_view id) const { index_.prefetch(id); }
  [[nodiscard]] std::size_t size() const { return by_last_use_.size(); }

  void forget_the_ended() {
    std::erase_if(lingering_, [](const auto& each) { return !caf::actor_cast<caf::actor>(each); });
  }

  void end_all(router_actor::pointer router) const {
    for (const auto& each : by_last_use_) router->send_exit(each.actor, caf::exit_reason::user_shutdown);
    for (const auto& each : lingering_) router->send_exit(each, caf::exit_reason::user_shutdown);
  }

 private:
  const admission& calls_;
  std::list<resident> by_last_use_;
  absl::flat_hash_map<std::string_view, std::list<resident>::iterator> index_;
  /// Weak handles of those that left while they still worked on answered calls. A host and its lender hold
  /// each other until their job returns, which it doesn't once the dispatcher has stopped.
  std::vector<caf::actor_addr> lingering_;
};

using call_inbox = std::shared_ptr<inbox<call_ptr>>;

class router_state {
 public:
  router_state(router_actor::pointer self, context_ptr shared, call_inbox calls,
               dispatcher_address dispatcher)
      : self_(self),
        context_(std::move(shared)),
        inbox_(std::move(calls)),
        dispatcher_(std::move(dispatcher)),
        residents_(context_->admission) {}
  router_state(const router_state&) = delete;
  router_state& operator=(const router_state&) = delete;
  ~router_state() { inbox_->close(); }

  void route_some() {
    auto [calls, has_more] = inbox_->take(calls_in_a_step);
    set_alarm();
    plan_review();
    const auto now = context_->now();
    residents_.passivate(context_->settings.max_resident_accounts, instant::min(), 8 * calls.size());
    for (const auto& next : calls) prefetch(*next);
    for (const auto& next : calls) residents_.prefetch(next->place().host());
    boost::container::static_vector<const residents::resident*, calls_in_a_step> hosts;
    for (const auto& next : calls) {
      hosts.push_back(&resident_for(next->place().host(), now));
      prefetch_account(hosts.back()->actor);
    }
    for (std::size_t index = 0; index < calls.size(); ++index)
      route(std::move(calls[index]), *hosts[index], now);
    if (has_more) self_->send(dispatcher_.actor, yield_atom::value);
  }

  void on_alarm() {
    alarm_set_ = false;
    expire(context_->now(), error_code::database, "the database didn't answer in time");
    set_alarm();
  }

  void review() {
    is_review_planned_ = false;
    if (context_->admission.pending() != 0) plan_review();
    for (const auto& id : context_->admission.take_hosts_of_failures()) {
      if (const auto* host = residents_.find(id)) self_->send(host->actor, review_atom::value);
    }
  }

  void tick() {
    const auto& chosen = context_->settings;
    residents_.passivate(chosen.max_resident_accounts, context_->now() - chosen.idle_timeout, 10'000);
    residents_.forget_the_ended();
    context_->instruments.resident_accounts.set(residents_.size());
    context_->instruments.pending_requests.set(context_->admission.pending());
    self_->delayed_send(self_, std::min<std::chrono::milliseconds>(chosen.idle_timeout, 1s),
                        caf::tick_atom::value);
  }

  void stop() {
    const auto now = context_->now();
    if (!drain_ends_) drain_ends_ = now + drain_time;
    if (context_->admission.pending() != 0 && now < *drain_ends_)
      return self_->delayed_send(self_, 2ms, stop_atom::value);
    expire(instant::max(), error_code::stopping, "the engine is stopping");
    residents_.end_all(self_);
    self_->send_exit(dispatcher_.actor, caf::exit_reason::user_shutdown);
    context_->instruments.resident_accounts.set(0);
    context_->instruments.pending_requests.set(0);
    self_->quit();
  }

 private:
  void route(call_ptr next, const residents::resident& host, instant now) {
    next->number = call_number{++calls_routed_};
    // The host first, so that no wallet reaches it before the call that it is for.
    self_->send(host.actor, next);
    next->for_each_account([&](const std::string& id) {
      if (id != host.id)
        self_->send(resident_for(id, now).actor, loan_order{host.actor, next->number, next->deadline()});
    });
  }

  residents::resident& resident_for(const std::string& id, instant now) {
    return residents_.use(id, now, [&] { return spawn_account(self_->system(), context_, id, dispatcher_); });
  }

  /// Answers the calls that are due by `now` and still open.
  void expire(instant now, error_code error, std::string_view message) {
    for (call_ptr oldest; (oldest = context_->admission.oldest()) && oldest->deadline() <= now;) {
      oldest->give_up(error, message);
    }
  }

  void plan_review() {
    if (!std::exchange(is_review_planned_, true))
      self_->delayed_send(self_, review_period, review_atom::value);
  }

  void set_alarm() {
    const auto oldest = alarm_set_ ? nullptr : context_->admission.oldest();
    if (!oldest) return;
    alarm_set_ = true;
    // At least a millisecond, so that a wave of deadlines is answered in groups.
    self_->delayed_send(self_, std::max<instant::duration>(oldest->deadline() - context_->now(), 1ms),
                        alarm_atom::value);
  }

  router_actor::pointer self_;
  context_ptr context_;
  call_inbox inbox_;
  dispatcher_address dispatcher_;
  residents residents_;
  std::uint64_t calls_routed_ = 0;
  bool alarm_set_ = false;
  bool is_review_planned_ = false;
  std::optional<instant> drain_ends_;
};

router_actor::behavior_type router(router_actor::stateful_pointer<std::optional<router_state>> self,
                                   context_ptr shared, call_inbox calls, dispatcher_address dispatcher) {
  auto* state = &self->state.emplace(self, std::move(shared), std::move(calls), std::move(dispatcher));
  state->tick();
  return {
      [state](inbox_atom) { state->route_some(); }, [state](alarm_atom) { state->on_alarm(); },
      [state](review_atom) { state->review(); },    [state](caf::tick_atom) { state->tick(); },
      [state](stop_atom) { state->stop(); },
  };
}

}  // namespace

router_address spawn_router(caf::actor_system& system, context_ptr shared, dispatcher_address dispatcher) {
  const auto calls = std::make_shared<inbox<call_ptr>>();
  return {system.spawn<caf::hidden>(router, std::move(shared), calls, std::move(dispatcher)), calls};
}

}  // namespace bursar::actors
