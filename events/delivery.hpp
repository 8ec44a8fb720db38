#pragma once

#include "events/relay.hpp"
#include "persistence/background/task.hpp"

namespace bursar::events {

/// Keeps a relay going, through failures of the sink and of the database.
std::unique_ptr<persistence::background_task> deliver_events(persistence::environment&, event_sink,
                                                             stall_test = stalls_after_a_minute);

}  // namespace bursar::events
