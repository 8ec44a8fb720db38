// Rebuilds the totals from the log, beside running engines. One snapshot shows how the two differ, and each
// later commit adds to both alike, so adding that difference makes them agree.
#pragma once

#include "persistence/store/store.hpp"

namespace bursar::persistence {

enum class recount_state { finished, running, broken_off };

struct recount {
  /// Unless it is `finished`, the totals may be anything.
  recount_state state{};
  /// How many have begun.
  std::int64_t number = 0;
  bool operator==(const recount&) const = default;
};

/// Inside a unit of work.
recount last_recount(store&);

/// Inside a unit of work: throws `error`, with the way on, unless that has finished.
void require_counted_totals(store&);

/// Puts on record that a recount has begun, and stops any other.
holder_id begin_recount(store&);

/// Takes the number of transactions so far.
using recount_progress = std::function<void(std::int64_t)>;

/// False if a later recount has taken over. Throws `error`, and the next then starts again.
bool recount_totals(const store_factory&, const recount_progress& = {});

}  // namespace bursar::persistence
