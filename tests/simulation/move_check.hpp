#pragma once

#include "tests/simulation/simulation.hpp"

namespace bursar::test {

/// Each account's entries stay in order, and come before those of the account that it was merged into.
std::vector<economy::entry> closed_accounts_first(std::vector<economy::entry>);

/// A merged account ends with nothing and takes no later write, and the other side got all that didn't
/// overflow.
void check_merges(const std::vector<economy::entry>&);

/// Every account is exported, imported into a new database, and exported from there the same.
void check_round_trip(const simulation_record&);

}  // namespace bursar::test
