// What clients and nodes send each other: msgpack `{"format": 1, "request" or "result": ...}`.
#pragma once

#include <string>
#include <string_view>

#include <bursar/result.hpp>

#include "codec/decode_error.hpp"

namespace bursar::codec {

std::string to_wire(const request&);
std::string to_wire(const result&);

/// Each throws `decode_error`. A request with an unknown field is rejected; a result may have any.
request request_from_wire(std::string_view);
result result_from_wire(std::string_view);

}  // namespace bursar::codec
