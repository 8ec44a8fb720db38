#include "actors/runtime.hpp"

#include "actors/interfaces.hpp"
#include "books/audit/standing.hpp"
#include "codec/json.hpp"
#include "events/relay.hpp"
#include "persistence/background/sweeper.hpp"
#include "persistence/outbox/sorting.hpp"
#include "persistence/totals/recount.hpp"

namespace bursar::actors {

struct runtime::handles {
  router_address router;
  std::vector<background_actor> tasks;
};

runtime::runtime(caf::actor_system& system, context_ptr shared)
    : context_(std::move(shared)), handles_(std::make_unique<handles>()) {
  auto ending = std::make_shared<std::promise<void>>();
  ended_ = ending->get_future();
  const context_ptr lifeline{context_.get(), [ending](context*) { ending->set_value(); }};
  lifeline_ = lifeline;

  handles_->router = spawn_router(system, lifeline, spawn_dispatcher(system, lifeline));
  const auto start = [&](std::unique_ptr<persistence::background_task> task) {
    handles_->tasks.push_back(spawn_background(system, lifeline, std::move(task)));
  };
  const auto& chosen = context_->settings;
  start(persistence::sort_regularly(*context_));
  if (context_->lacked_totals) start(persistence::see_recount_through(*context_));
  if (chosen.sink) start(events::deliver_events(*context_, {chosen.consumer, chosen.sink}));
  if (chosen.audit_interval.count() != 0) start(books::audit_regularly(*context_, chosen.audit_interval));
  if (chosen.registry) start(persistence::watch_database(*context_));
  if (!chosen.sweep_holds) return;
  const auto sweep = [this](request asked, service::callback done) {
    enter(std::move(asked), std::move(done), {.paces_itself = true});
  };
  // A quarter of a commit, so that requests keep most of each.
  constexpr std::size_t max_sweeps = 256;
  start(persistence::sweep_holds(*context_, sweep,
                                 std::clamp<std::size_t>(chosen.max_pending / 4, 1, max_sweeps)));
}

runtime::~runtime() = default;

void runtime::submit(request&& asked, service::callback done, const sender& from) {
  auto fault = codec::request_fault(asked);
  if (!fault) return enter(std::move(asked), std::move(done), from);
  deliver(*context_, asked, done, economy::reply_to(asked, error_code::bad_request, std::move(*fault)));
}

void runtime::enter(request&& asked, service::callback done, const sender& from) {
  auto alive = lifeline_.lock();
  if (!alive || stopping_) {
    from.note_failure(asked, error_code::stopping);
    return deliver(*context_, asked, done,
                   economy::reply_to(asked, error_code::stopping, "the engine is stopping"));
  }
  auto next = std::make_shared<call>(std::move(alive), std::move(asked), std::move(done), from);
  if (next->enter()) handles_->router.send(std::move(next));
}

std::shared_future<void> runtime::stop() {
  if (!stopping_.exchange(true)) {
    caf::anon_send(handles_->router.actor, stop_atom::value);
    for (const auto& task : handles_->tasks) caf::anon_send(task, stop_atom::value);
  }
  return ended_;
}

}  // namespace bursar::actors
