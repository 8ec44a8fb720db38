// Sorting empties `outbox`: one transaction copies some rows' events to every consumer's queue, adds their
// totals to `economy_totals`, and deletes them. Any process may sort, and a lock lets one at a time. It keeps
// no cursor, since the outbox's ids commit out of order. Those of a queue commit in order.
#pragma once

#include "persistence/background/task.hpp"

namespace bursar::persistence {

/// Runs `work` in a unit of work that no sorting overlaps, and makes it durable. After a race it starts
/// again.
void between_sortings(store&, const std::function<void()>& work);

/// Inside that: sorts the oldest rows. True if it may have left some.
bool sort_next_page(store&);

/// The same, in a unit of work of its own. An empty outbox costs one read.
bool sort_outbox(store&);

/// An engine sorts after so many commits, since reports add up whatever is still in the outbox.
inline constexpr std::int64_t commits_between_sortings = 256;

/// Has an engine count the rows that earlier ones have left as its own commits.
void note_unsorted(store&, environment&);

std::unique_ptr<background_task> sort_regularly(environment&);

}  // namespace bursar::persistence
