// What a client and a node of one release send each other: msgpack
// `{"format": 1, "request" or "result": ...}`.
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

/// Each throws `decode_error`.
request request_from_wire(std::string_view);
wire_reply reply_from_wire(std::string_view);

}  // namespace bursar::codec
