#include <set>

#include "actors/interfaces.hpp"
#include "persistence/jobs/connection_pool.hpp"
#include "persistence/jobs/heavy_line.hpp"
#include "persistence/store/session_limits.hpp"

namespace bursar::actors {
namespace {

/// Also well within the 5 s in which a new catalog must be taken up.
constexpr auto heartbeat = persistence::longest_rest;

using job_inbox = std::shared_ptr<inbox<addressed_job_ptr>>;

class dispatcher_state {
 public:
  dispatcher_state(dispatcher_actor::pointer self, context_ptr shared, job_inbox jobs)
      : self_(self),
        context_(std::move(shared)),
        inbox_(std::move(jobs)),
        queue_(context_->settings.connections, context_->settings.deadline, context_->random),
        heavy_(context_->settings.deadline),
        pool_(context_->settings.connections, context_->random) {
    for (std::size_t index = 0; index < context_->settings.connections; ++index) {
      workers_.push_back({spawn_persistence(self->system(), context_), {}, {}});
    }
  }

  dispatcher_state(const dispatcher_state&) = delete;
  dispatcher_state& operator=(const dispatcher_state&) = delete;

  ~dispatcher_state() {
    inbox_->close();
    for (const auto& each : workers_) caf::anon_send_exit(each.actor, caf::exit_reason::user_shutdown);
    in_doubt_since_.clear();
    set_gauges(0);
  }

  void enqueue(addressed_job_ptr next) {
    line_up(std::move(next), context_->now());
    dispatch();
  }

  void take_back(economy::work_share share) {
    heavy_.give_back(share);
    dispatch();
  }

  void finish(group_report ended) {
    auto& worker = workers_.at(ended.worker);
    if (const auto since = std::exchange(worker.in_doubt_since, {})) in_doubt_since_.extract(*since);
    for (const auto& again : ended.report.retries) {
      if (again.group.in_doubt_since) in_doubt_since_.insert(*again.group.in_doubt_since);
    }
    pool_.give_back(ended.worker, ended.report.connection, context_->now());
    if (const auto lane = std::exchange(worker.lane, {}))
      queue_.finish(*lane, std::move(ended.report), context_->now());
    dispatch();
    set_gauges(queue_.depth());
  }

  void dispatch() {
    const auto now = context_->now();
    for (auto& next : inbox_->take().items) line_up(std::move(next), now);
    while (const auto answered = std::static_pointer_cast<addressed_job>(heavy_.take(now)))
      self_->send(std::exchange(answered->owner, {}), answered);
    set_alarm(heavy_.next_due(), now);
    if (!pool_.has_idle()) return;
    while (const auto index = pool_.next_for_work()) {
      auto next = queue_.take(now);
      if (!next) break;
      workers_[*index].lane = next->lane;
      workers_[*index].in_doubt_since = next->group.in_doubt_since;
      send(*index, std::move(next->group));
    }
    while (const auto index = pool_.next_to_test(now)) send(*index, {});
    set_alarm(queue_.next_due(now), now);
    set_alarm(pool_.next_due(), now);
  }

  void tick() {
    while (const auto index = pool_.next_for_work()) send(*index, {});
    set_gauges(queue_.depth());
    self_->delayed_send(self_, heartbeat, caf::tick_atom::value);
  }

 private:
  struct worker {
    persistence_actor actor;
    /// Of the group that it is running.
    std::optional<persistence::lane> lane;
    std::optional<instant> in_doubt_since;
  };

  void line_up(addressed_job_ptr next, instant now) {
    if (std::holds_alternative<persistence::share_request>(next->request.task))
      return heavy_.push(std::move(next));
    queue_.push(std::move(next), now);
  }

  void send(std::size_t index, persistence::group work) {
    pool_.take(index);
    self_->send(workers_[index].actor, group_order{std::move(work), index, self_});
  }

  void set_alarm(std::optional<instant> due, instant now) {
    if (!due || (alarm_ > now && *due >= alarm_)) return;
    alarm_ = *due;
    self_->delayed_send(self_, *due - now, alarm_atom::value);
  }

  void set_gauges(std::size_t queue_depth) {
    auto& gauges = context_->instruments;
    gauges.queued_jobs.set(queue_depth);
    gauges.commits_in_doubt.set(in_doubt_since_.size());
    const std::chrono::duration<double> oldest =
        in_doubt_since_.empty() ? instant::duration{} : context_->now() - *in_doubt_since_.begin();
    gauges.oldest_doubt_seconds.Set(oldest.count());
  }

  dispatcher_actor::pointer self_;
  context_ptr context_;
  job_inbox inbox_;
  persistence::work_queue queue_;
  persistence::heavy_line heavy_;
  persistence::connection_pool pool_;
  std::vector<worker> workers_;
  std::multiset<instant> in_doubt_since_;
  instant alarm_ = instant::min();
};

dispatcher_actor::behavior_type dispatcher(
    dispatcher_actor::stateful_pointer<std::optional<dispatcher_state>> self, context_ptr shared,
    job_inbox jobs) {
  auto* state = &self->state.emplace(self, std::move(shared), std::move(jobs));
  state->tick();
  return {
      [state](inbox_atom) { state->dispatch(); },
      [](yield_atom) { return inbox_atom::value; },
      [state](addressed_job_ptr& next) { state->enqueue(std::move(next)); },
      [state](group_report& ended) { state->finish(std::move(ended)); },
      [state](economy::work_share share) { state->take_back(share); },
      [state](alarm_atom) { state->dispatch(); },
      [state](caf::tick_atom) { state->tick(); },
  };
}

}  // namespace

dispatcher_address spawn_dispatcher(caf::actor_system& system, const context_ptr& shared) {
  const auto jobs = std::make_shared<inbox<addressed_job_ptr>>();
  return {system.spawn<caf::hidden>(dispatcher, shared, jobs), jobs};
}

}  // namespace bursar::actors
