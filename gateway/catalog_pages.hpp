#pragma once

#include "actors/engine_access.hpp"
#include "gateway/server.hpp"

namespace bursar::http {

/// The current catalog, as its file has it.
inline constexpr std::string_view public_catalog_path = "/v1/catalog";
/// For the console: the same as it is stored, with its odds.
inline constexpr std::string_view catalog_path = "/console/catalog";
/// A page of the log, by the query's `before`; or what the query's `version` changed.
inline constexpr std::string_view releases_path = "/console/releases";

/// For that path. Any token may read the current catalog.
inline constexpr std::string_view releases_right = "shop";

/// Answers those paths. Exact odds can take seconds, so it is one of the `slow_calls`.
class catalog_pages {
 public:
  /// The engine must outlive it.
  explicit catalog_pages(engine& economy) : economy_(economy) {}

  reply operator()(const std::string& target);

 private:
  [[nodiscard]] reply releases(const std::string& target) const;

  engine& economy_;
  persistence::catalog_cache::entry shown_;
  /// Of that. Each is empty until it is asked for.
  std::string public_json_;
  std::string console_json_;
};

}  // namespace bursar::http
