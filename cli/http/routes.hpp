// From an HTTP call to a request, and from a result to a reply. docs/openapi.yaml describes both.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include <bursar/result.hpp>

namespace bursar::cli::http {

struct call {
  std::string_view method;
  std::string_view target;
  /// Each `Idempotency-Key` header.
  std::vector<std::string> keys;
  std::string_view body;
};

struct reply {
  unsigned status = 0;
  std::string json;
  /// For 405.
  std::string_view allow{};
};

/// A request; the `invalid` result for fields that make none; or a reply for a call that fits no route.
std::variant<request, result, reply> route(const call&);

reply to_reply(const result&);

/// For a call that never became a request.
reply turn_away(unsigned status, std::string message);

}  // namespace bursar::cli::http
