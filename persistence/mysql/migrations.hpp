#pragma once

#include <span>
#include <vector>

namespace bursar::persistence::mysql {

/// The statements that lead from one schema version to the next. DDL isn't transactional and a process may
/// die halfway, so each must be safe to run again.
using migration = std::vector<const char*>;

/// The first leads to version 1. One that has been released never changes.
std::span<const migration> migrations();

/// Makes or replaces the view `ledger`, on the latest schema.
const char* ledger_view();

}  // namespace bursar::persistence::mysql
