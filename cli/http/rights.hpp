#pragma once

#include <set>

#include "economy/request/form.hpp"

namespace bursar::cli::http {

/// What a named token may do.
struct token_rights {
  std::string name;
  /// Names of ops, and "force".
  std::set<std::string, std::less<>> ops{};
  /// With it, grants and adjusts add only these assets, and so many in one request.
  std::optional<amounts> max{};

  /// Why the request is outside them.
  [[nodiscard]] economy::fault forbids(const request&) const;

  /// Makes the token's name the operator of a write and of all its steps.
  void sign(request&) const;
};

inline constexpr std::string_view force_right = "force";

}  // namespace bursar::cli::http
