// The actors that run SQL. Each is detached, so that no scheduler thread ever waits for the database.
#include "actors/interfaces.hpp"

namespace bursar::actors {
namespace {

struct persistence_state {
  context_ptr context;
  std::optional<persistence::worker> worker;
};

persistence_actor::behavior_type run_groups(persistence_actor::stateful_pointer<persistence_state> self,
                                            context_ptr shared) {
  self->state.context = std::move(shared);
  auto* worker = &self->state.worker.emplace(*self->state.context);
  return {[self, worker](group_order& work) {
    auto report = worker->run(std::move(work.group));
    // The next group first, so that the database is at work while the accounts hear of this one.
    const auto finished = std::exchange(report.finished, {});
    self->send(work.dispatcher, group_report{std::move(report), work.worker});
    for (const auto& job : finished) {
      auto done = std::static_pointer_cast<addressed_job>(job);
      const auto owner = std::move(done->owner);
      self->send(owner, std::move(done));
    }
  }};
}

struct background_state {
  context_ptr context;
  std::shared_ptr<persistence::background_task> task;
};

background_actor::behavior_type run_task(background_actor::stateful_pointer<background_state> self,
                                         background_state initial) {
  self->state = std::move(initial);
  self->send(self, caf::tick_atom::value);
  return {
      [self](caf::tick_atom) { self->delayed_send(self, self->state.task->step(), caf::tick_atom::value); },
      [self](stop_atom) {
        self->state.task->stop();
        self->quit();
      },
  };
}

}  // namespace

persistence_actor spawn_persistence(caf::actor_system& system, const context_ptr& shared) {
  if (!shared->detach) return system.spawn<caf::hidden>(run_groups, shared);
  return system.spawn<caf::hidden + caf::detached>(run_groups, shared);
}

background_actor spawn_background(caf::actor_system& system, const context_ptr& shared,
                                  std::shared_ptr<persistence::background_task> task) {
  background_state initial{shared, std::move(task)};
  if (!shared->detach) return system.spawn<caf::hidden>(run_task, std::move(initial));
  return system.spawn<caf::hidden + caf::detached>(run_task, std::move(initial));
}

}  // namespace bursar::actors
