#pragma once

#include <bursar/engine.hpp>

#include "persistence/environment.hpp"

namespace bursar::actors {

/// What the command may know of an engine, and a host may not.
struct engine_access {
  /// As of the engine's last read or commit.
  static persistence::catalog_cache::entry catalog_of(const engine& running) {
    return environment_of(running).catalogs.latest();
  }

  static persistence::environment& environment_of(const engine&);
};

}  // namespace bursar::actors
