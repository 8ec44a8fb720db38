// An account's mark lists the last writes that staff made. So an agent can see them at once, however much the
// player has played since, and a write can be refused if one has come that its sender hasn't seen.
#pragma once

#include "economy/rules/rules.hpp"

namespace bursar::economy {

bool is_by_staff(const request&);

/// Sets that mark in each account of the write, if staff made it.
void note_staff_write(effects&, const situation&);

/// For `unless_staff_after`.
std::optional<refusal> check_staff_unchanged(const situation&);

/// Newest first.
std::vector<const entry*> last_staff_writes(const situation&);

/// Whether the archive has some of those.
bool has_archived_staff_writes(const account_view&);

}  // namespace bursar::economy
