// What a commit leaves in `outbox`: where its events are, and what it adds to the totals.
#pragma once

#include "persistence/store/tables.hpp"

namespace bursar::persistence {

inline constexpr std::size_t max_events_per_outbox_row = 200;
inline constexpr std::size_t max_totals_per_outbox_row = 128;

/// Each account's `events` must be in its order.
std::vector<outbox_row> to_outbox(list_of<codec::row> events, const economy::total_map& hours);

/// Totals that can't be decoded count for nothing, which the audit then finds.
void add_totals_of(const outbox_row&, economy::total_map& hours);

}  // namespace bursar::persistence
