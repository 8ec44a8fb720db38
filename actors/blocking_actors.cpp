// The actors that run SQL. Each is detached, so that no scheduler thread ever waits for the database.
#include "actors/interfaces.hpp"

namespace bursar::actors {
namespace {

struct persistence_state {
  context_ptr context;
  std::optional<persistence::worker> worker;
};

persistence_actor::behavior_type run_batches(persistence_actor::stateful_pointer<persistence_state> self,
                                             context_ptr shared) {
  self->state.context = std::move(shared);
  auto* worker = &self->state.worker.emplace(*self->state.context);
  return {[self, worker](shift& work) {
    auto report = worker->run(std::move(work.batch));
    // The next batch first, so that the database is at work while the accounts hear of this one.
    const auto finished = std::exchange(report.finished, {});
    self->send(work.dispatcher, shift_report{std::move(report), work.worker});
    for (const auto& job : finished) {
      auto done = std::static_pointer_cast<errand>(job);
      const auto owner = std::move(done->owner);
      self->send(owner, std::move(done));
    }
  }};
}

struct chore_state {
  context_ptr context;
  std::shared_ptr<persistence::chore> chore;
};

chore_actor::behavior_type run_chore(chore_actor::stateful_pointer<chore_state> self, chore_state initial) {
  self->state = std::move(initial);
  self->send(self, caf::tick_atom::value);
  return {
      [self](caf::tick_atom) { self->delayed_send(self, self->state.chore->step(), caf::tick_atom::value); },
      [self](stop_atom) {
        self->state.chore->stop();
        self->quit();
      },
  };
}

}  // namespace

persistence_actor spawn_persistence(caf::actor_system& system, const context_ptr& shared) {
  if (!shared->detach) return system.spawn<caf::hidden>(run_batches, shared);
  return system.spawn<caf::hidden + caf::detached>(run_batches, shared);
}

chore_actor spawn_chore(caf::actor_system& system, const context_ptr& shared,
                        std::shared_ptr<persistence::chore> chore) {
  chore_state initial{shared, std::move(chore)};
  if (!shared->detach) return system.spawn<caf::hidden>(run_chore, std::move(initial));
  return system.spawn<caf::hidden + caf::detached>(run_chore, std::move(initial));
}

}  // namespace bursar::actors
