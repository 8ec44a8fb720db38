#pragma once

#include <bursar/service.hpp>

#include "persistence/background/task.hpp"

namespace bursar::persistence {

/// Inside a unit of work: the time now, unless no hold has lapsed by then. A host's clock isn't called until
/// there is a hold that can lapse.
std::optional<timestamp> now_if_any_has_lapsed(store&, const environment&);

/// Takes a request as a service does, but doesn't check its form.
using request_sink = std::function<void(request, service::callback)>;

/// Finds the accounts that have lapsed holds, and has their own actors release them, up to `window` accounts
/// at a time. That is an ordinary write, so any number of engines may do it at once, with no lease.
std::unique_ptr<background_task> sweep_holds(environment&, request_sink, std::size_t window);

}  // namespace bursar::persistence
