// The bridges between a host's actors and a service.
#include <caf/scoped_actor.hpp>
#include <caf/send.hpp>
#include <caf/stateful_actor.hpp>
#include <caf/typed_event_based_actor.hpp>

#include <bursar/actor.hpp>

#include "actors/service_door.hpp"
#include "economy/requests.hpp"

namespace bursar {
namespace {

/// Also takes the id of a request that failed, behind all that was in its mailbox by then.
using passing_actor = service_actor::extend<caf::reacts_to<caf::ok_atom, std::uint64_t>>;

passing_actor::behavior_type pass_on(passing_actor::stateful_pointer<actors::sender> self,
                                     const std::shared_ptr<service_door>& door) {
  self->state.holds = std::make_shared<actors::account_holds>();
  return {[self, door](request& asked) -> caf::result<result> {
            // A response promise may only be used on its actor's thread, so the callback addresses the reply
            // itself.
            const auto answer = [from = passing_actor{self}, to = self->current_sender(),
                                 message_id = self->current_message_id(),
                                 request_id = ++self->state.request_id](result reply) {
              if (economy::has_failed(reply)) caf::anon_send(from, caf::ok_atom::value, request_id);
              if (!to) return;
              to->enqueue(caf::actor_cast<caf::strong_actor_ptr>(from), message_id.response_id(),
                          caf::make_message(std::move(reply)), nullptr);
            };
            if (door->submit(self->state, asked, answer)) return caf::delegated<result>{};
            return economy::reply_to(asked, error_code::stopping, "the engine has stopped");
          },
          [self](caf::ok_atom, std::uint64_t failed) { self->state.holds->release(failed); }};
}

}  // namespace

service_actor spawn_service_actor(caf::actor_system& system, service& target) {
  return system.spawn<caf::hidden>(pass_on, service_door::of(target));
}

event_sink actor_sink(const event_actor& consumer, std::chrono::milliseconds timeout) {
  return [consumer, timeout](const std::vector<event>& events) {
    const caf::scoped_actor self{consumer->home_system(), true};
    std::string failure;
    self->request(consumer, timeout, events)
        .receive([](caf::ok_atom) {},
                 [&](const caf::error& cause) { failure = self->system().render(cause); });
    if (!failure.empty()) throw error{"the event actor didn't acknowledge: " + failure};
  };
}

}  // namespace bursar
