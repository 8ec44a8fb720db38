// The bridges between a host's actors and a service.
#include <caf/scoped_actor.hpp>
#include <caf/typed_event_based_actor.hpp>

#include <bursar/actor.hpp>

#include "actors/service_door.hpp"
#include "economy/requests.hpp"

namespace bursar {
namespace {

service_actor::behavior_type pass_on(service_actor::pointer self, const std::shared_ptr<service_door>& door) {
  return {[self, door](request& asked) -> caf::result<result> {
    // A response promise may only be used on its actor's thread, so the callback addresses the reply itself.
    const auto answer = [from = caf::actor_cast<caf::strong_actor_ptr>(self), to = self->current_sender(),
                         id = self->current_message_id()](result reply) {
      if (to) to->enqueue(from, id.response_id(), caf::make_message(std::move(reply)), nullptr);
    };
    if (door->submit(asked, answer)) return caf::delegated<result>{};
    return economy::reply_to(asked, error_code::stopping, "the engine has stopped");
  }};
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
