// What clients and nodes send each other: msgpack `{"format": 1, "request" or "result": ...}`.
//
// A client can't decode a result that holds a request with an op that it doesn't know. So a request with an
// op that came after release 1.0 is sent as a `balance`, and the true one travels beside the result, in
// `requests`.
#pragma once

#include <string>
#include <string_view>

#include <bursar/result.hpp>

#include "codec/decode_error.hpp"

namespace bursar::codec {

/// A node's answer.
struct wire_reply {
  bursar::result result;
  /// Of a failure that comes down to one account: see `actors::culprit`.
  std::optional<std::string> culprit{};
};

std::string to_wire(const request&);
std::string to_wire(const result&, const std::optional<std::string>& culprit = {});

/// Each throws `decode_error`. A request with an unknown field is rejected; a result may have any.
request request_from_wire(std::string_view);
wire_reply reply_from_wire(std::string_view);

}  // namespace bursar::codec
