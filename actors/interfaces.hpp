// Every actor of an engine, and what it takes. No message awaits a reply or has a timeout: a call carries its
// own callback, and the router keeps its deadline.
#pragma once

#include <caf/actor_system.hpp>
#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/send.hpp>
#include <caf/typed_actor.hpp>
#include <caf/typed_event_based_actor.hpp>

#include "actors/inbox.hpp"
#include "actors/round.hpp"
#include "persistence/background/task.hpp"
#include "persistence/jobs/work_queue.hpp"

namespace bursar::actors {

struct addressed_job;
struct loan_order;
struct loan;
struct loan_extension;
struct returned_wallet;
struct group_order;
struct group_report;

using addressed_job_ptr = std::shared_ptr<addressed_job>;
using alarm_atom = caf::atom_constant<caf::atom("alarm")>;
using inbox_atom = caf::atom_constant<caf::atom("inbox")>;
using review_atom = caf::atom_constant<caf::atom("review")>;
using yield_atom = caf::atom_constant<caf::atom("yield")>;
using stop_atom = caf::atom_constant<caf::atom("stop")>;

/// Owns one account. It takes calls and loan orders in the order in which the router sent them.
using account_actor = caf::typed_actor<
    // A call that this account hosts.
    caf::reacts_to<call_ptr>,
    // A call that another account hosts needs this one's wallet.
    caf::reacts_to<loan_order>,
    // A wallet for calls that this account hosts.
    caf::reacts_to<loan>,
    // That wallet may stay for later calls too, if it is still here.
    caf::reacts_to<loan_extension>,
    // This account's wallet is back.
    caf::reacts_to<returned_wallet>,
    // Its job has a verdict.
    caf::reacts_to<addressed_job_ptr>,
    // Time to drop the waiting calls that have been answered.
    caf::reacts_to<review_atom>>;

/// Routes calls, keeps their deadlines, and decides which accounts stay in memory.
using router_actor = caf::typed_actor<
    // Its inbox has calls.
    caf::reacts_to<inbox_atom>,
    // A deadline may be due.
    caf::reacts_to<alarm_atom>,
    // Time to tell the hosts of calls that have failed.
    caf::reacts_to<review_atom>,
    // Time to passivate and to set the gauges.
    caf::reacts_to<caf::tick_atom>,
    // Drain, then end every actor below this one.
    caf::reacts_to<stop_atom>>;

/// Queues jobs, gives a group to each idle persistence actor, and gives heavy rounds their shares.
using dispatcher_actor = caf::typed_actor<
    // Its inbox has jobs.
    caf::reacts_to<inbox_atom>,
    // The router wants to go on, once the accounts that it has woken have had their turn.
    caf::replies_to<yield_atom>::with<inbox_atom>,
    // A job that had to wait first.
    caf::reacts_to<addressed_job_ptr>, caf::reacts_to<group_report>,
    // A round has no more need of this share.
    caf::reacts_to<economy::work_share>,
    // A back-off may have ended.
    caf::reacts_to<alarm_atom>,
    // Time to use each idle connection.
    caf::reacts_to<caf::tick_atom>>;

/// Has one connection and one thread. It returns finished jobs to their accounts, and reports the rest.
using persistence_actor = caf::typed_actor<caf::reacts_to<group_order>>;

/// Runs the relay, the auditor or the gauges on a thread of its own.
using background_actor = caf::typed_actor<caf::reacts_to<caf::tick_atom>, caf::reacts_to<stop_atom>>;

/// A job, and whom to return it to.
struct addressed_job : persistence::job {
  account_actor owner;
};

/// An actor that every request passes, and its inbox.
template <class Actor, class Item>
struct address {
  Actor actor;
  std::shared_ptr<inbox<Item>> items;

  void send(Item item) const {
    if (items->add(std::move(item))) caf::anon_send(actor, inbox_atom::value);
  }
};

using router_address = address<router_actor, call_ptr>;
using dispatcher_address = address<dispatcher_actor, addressed_job_ptr>;

struct loan_order {
  account_actor host;
  /// The last call that it is for, and that call's deadline.
  call_number through{};
  instant due;
};

struct loan {
  actors::wallet wallet;
  call_number through{};
  account_actor lender;
};

struct loan_extension {
  std::string account;
  call_number through{};
  account_actor lender;
};

struct returned_wallet {
  actors::wallet wallet;
  call_number through{};
};

struct group_order {
  persistence::group group;
  std::size_t worker = 0;
  dispatcher_actor dispatcher;
};

struct group_report {
  persistence::report report;
  std::size_t worker = 0;
};

/// Starts to bring the actor and its state into the processor's cache.
void prefetch_account(const account_actor&);

// The host's `await_all_actors_done` mustn't wait for these, so they are hidden.
account_actor spawn_account(caf::actor_system&, context_ptr, std::string id, dispatcher_address);
router_address spawn_router(caf::actor_system&, context_ptr, dispatcher_address);
dispatcher_address spawn_dispatcher(caf::actor_system&, const context_ptr&);
persistence_actor spawn_persistence(caf::actor_system&, const context_ptr&);
background_actor spawn_background(caf::actor_system&, const context_ptr&,
                                  std::shared_ptr<persistence::background_task>);

}  // namespace bursar::actors

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bursar::economy::work_share)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bursar::actors::call_ptr)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bursar::actors::addressed_job_ptr)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bursar::actors::loan_order)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bursar::actors::loan)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bursar::actors::loan_extension)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bursar::actors::returned_wallet)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bursar::actors::group_order)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bursar::actors::group_report)
