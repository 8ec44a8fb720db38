#pragma once

#include <set>

#include "economy/request/form.hpp"

namespace bursar::http {

/// What a named token may do.
struct token_rights {
  std::string name;
  /// Names of ops, and "force".
  std::set<std::string, std::less<>> ops{};
  /// What its grants, adjusts and rewards may add in a calendar day. Null is unlimited.
  std::shared_ptr<const amounts> max{};

  /// Why the request is outside its ops.
  [[nodiscard]] economy::fault forbids(const request&) const;

  /// Makes the token's name the operator of a write and of all its steps, and has the engine hold it to
  /// `max`.
  void sign(request&) const;
};

inline constexpr std::string_view force_right = "force";

}  // namespace bursar::http
