// Fairness between processes that write one account. A busy owner would otherwise commit again before a rival
// has reloaded, every time. So the rival takes a turn, and writers with a later turn or none stand back.
// Turns bear on progress only, never on what is right.
#pragma once

#include "persistence/jobs/jobs.hpp"

namespace bursar::persistence {

/// A turn whose holder has died delays others for this long.
inline constexpr std::chrono::seconds turn_lifetime{1};

/// Those of the job's accounts that another holder is due to write first.
std::vector<std::string> due_to_rivals(const job_request&, std::span<const turn_row>);

/// Takes or gives up the turns of these loads and releases, and clears away expired ones. A release, and a
/// load whose turn hasn't come, get their verdicts.
void settle_turns(store&, std::span<const job_ptr>);

}  // namespace bursar::persistence
