#pragma once

#include "actors/engine_access.hpp"
#include "books/archive/folder.hpp"
#include "gateway/server.hpp"

namespace bursar::http {

inline constexpr std::string_view export_path = "/console/export";

/// For `slow_calls`: what `bursar export --history` prints for `account`, up to 32 MiB.
class player_data {
 public:
  /// Both must outlive it. The folder may be null.
  player_data(const engine& economy, const books::archive_folder* folder)
      : shared_(actors::engine_access::environment_of(economy)), folder_(folder) {}

  reply operator()(const std::string& target) const;

 private:
  persistence::environment& shared_;
  const books::archive_folder* folder_;
};

}  // namespace bursar::http
