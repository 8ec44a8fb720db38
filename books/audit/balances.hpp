// An account's balances: the table `balances`, and over it what the account's last row carries.
#pragma once

#include "books/audit/account_tables.hpp"

namespace bursar::books {

void compare_balances(const account_replay&, const account_tables&, std::vector<difference>& found);

/// Under the account's lock: moves what its last row carries to the table. Throws `error` if that can't be
/// read.
void save_carried(store&, const account_replay&);

}  // namespace bursar::books
