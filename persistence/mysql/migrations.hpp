#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace bursar::persistence::mysql {

/// DDL isn't transactional and a process may die halfway. So a step is safe to take again, or it names the
/// column whose presence shows that it has been taken.
struct migration_step {
  const char* statement;
  std::string_view table{};
  std::string_view new_column{};
  /// So a table of that name without that column is another program's.
  bool makes_the_table = false;
};

/// The steps that lead from one schema version to the next. None may copy a table that grows with play.
using migration = std::vector<migration_step>;

/// The first leads to version 1. One that has been released never changes.
std::span<const migration> migrations();

}  // namespace bursar::persistence::mysql
