// Where a write puts an account's balances, and its counts towards ceilings. The account's row has those that
// changed lately, so most writes touch no other row for them. Once a list is full, its members are saved in
// `saved_balances` or `account_state`.
#pragma once

#include "economy/account_view.hpp"
#include "persistence/store/changes.hpp"

namespace bursar::persistence {

/// Each write sends and logs the whole list. Up to here that costs less than a second row.
inline constexpr std::size_t max_recent_bytes = 768;

/// Adds the row, the balances and the marks of an account of a draft. The lists are those in its committed
/// row.
void add_account(change_set&, const economy::account_view&, std::string_view recent_balances,
                 std::string_view recent_made, std::size_t max_bytes = max_recent_bytes);

/// As `account_state` would have it.
mark_row to_mark_row(const std::string& account, const std::string& asset, const economy::marks::made&);

}  // namespace bursar::persistence
