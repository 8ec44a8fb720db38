// Bursar as typed messages, for hosts that use CAF. Link `bursar::caf`.
//
// These messages are for actors of one process: CAF would send them over a network empty. To reach an engine
// in another process, make the actor from a `client`.
#pragma once

#include <chrono>
#include <vector>

#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/atom.hpp>
#include <caf/replies_to.hpp>
#include <caf/typed_actor.hpp>
#include <caf/typed_event_based_actor.hpp>

#include <bursar/engine.hpp>

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bursar::request)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bursar::result)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(std::vector<bursar::event>)

namespace bursar {

/// Answers each request with one result by the service's deadline, so request with `caf::infinite`.
using service_actor = caf::typed_actor<caf::replies_to<request>::with<result>>;

/// Spawns an actor that passes requests to `service`. Once that is destroyed, it answers `unavailable`.
service_actor spawn_service_actor(caf::actor_system&, service&);

/// Takes the next events, and acknowledges them all with its reply.
using event_actor = caf::typed_actor<caf::replies_to<std::vector<event>>::with<caf::ok_atom>>;

/// A sink for `settings::sink`. After an error, or no reply within `timeout`, the events come again.
event_sink actor_sink(const event_actor&, std::chrono::milliseconds timeout = std::chrono::seconds{5});

}  // namespace bursar
