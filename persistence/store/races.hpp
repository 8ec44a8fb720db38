#pragma once

#include "persistence/store/store_error.hpp"

namespace bursar::persistence {

/// Whether it comes of another writer's row or of a deadlock.
inline bool is_a_race(const store_error& cause) {
  return cause.kind() == failure::duplicate || cause.kind() == failure::deadlock;
}

/// Runs a unit of work again, up to 100 times, for as long as it loses a race.
void try_while_racing(const auto& work) {
  constexpr int max_tries = 100;
  for (int tries = 1;; ++tries) {
    try {
      return work();
    } catch (const store_error& cause) {
      if (!is_a_race(cause) || tries == max_tries) throw;
    }
  }
}

}  // namespace bursar::persistence
