// From an HTTP call to a request, and from a result to a reply. docs/openapi.yaml describes both.
#pragma once

#include <string>
#include <variant>

#include <bursar/result.hpp>

#include "gateway/server.hpp"

namespace bursar::http {

/// A request; the `invalid` result for fields that make none; or a reply for a call that fits no route.
std::variant<request, result, reply> route(const call&);

reply to_reply(const result&);

/// For a call that never became a request.
reply turn_away(unsigned status, std::string message);

}  // namespace bursar::http
