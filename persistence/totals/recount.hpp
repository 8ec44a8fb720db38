// Rebuilds the totals from the log, beside running engines. One snapshot shows how the two differ, and each
// later commit adds to both alike, so adding that difference makes them agree.
#pragma once

#include "persistence/background/task.hpp"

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

/// Outside one.
recount_state recount_state_of(store&);

/// Inside a unit of work: throws `error`, with the way on, unless that has finished.
void require_counted_totals(store&);

/// Marks the totals as `broken_off`, and stops any recount.
void call_for_recount(store&);

/// Takes the number of transactions so far.
using recount_progress = std::function<void(std::int64_t)>;

/// False if a later recount has taken over. Throws `error`, and the next then starts again.
bool recount_totals(const store_factory&, const recount_progress& = {});

/// Waits for the last recount to finish, and does it again if it is broken off.
std::unique_ptr<background_task> see_recount_through(environment&);

}  // namespace bursar::persistence
