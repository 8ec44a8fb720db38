// Where a write puts an account's balances. The account's row has those that changed lately, so most writes
// touch no other row for them. Once the row is full, they are saved in `saved_balances`.
#pragma once

#include "economy/account_view.hpp"
#include "persistence/store/changes.hpp"

namespace bursar::persistence {

/// Each write sends and logs the whole list. Up to here that costs less than a second row.
inline constexpr std::size_t max_recent_bytes = 768;

/// Adds the row and the balances of an account of a draft. `recent` is the list in its committed row.
void add_account(change_set&, const economy::account_view&, std::string_view recent,
                 std::size_t max_bytes = max_recent_bytes);

}  // namespace bursar::persistence
