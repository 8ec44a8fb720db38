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
  enum class effect {
    other,
    /// So a table of that name without that column is another program's.
    makes_the_table,
    /// It waits until every step that could fail for another cause has been taken, of later versions too.
    stops_earlier_engines,
  } has = effect::other;
};

/// The steps that lead from one schema version to the next. None copies a table that grows with play, unless
/// the server has no other way.
using migration = std::vector<migration_step>;

/// The first leads to version 1. The tables that a released one leaves never change.
std::span<const migration> migrations();

extern const char* const saved_balances_table;

struct table_name {
  std::string_view name;
  std::string_view first_column;
};

/// Those that an engine reads and writes.
std::vector<table_name> tables();

/// Each makes or replaces a view for analysts, on the latest schema.
extern const char* const ledger_view;
extern const char* const balances_view;
extern const char* const current_balances_view;

}  // namespace bursar::persistence::mysql
