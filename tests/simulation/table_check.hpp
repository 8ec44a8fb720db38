#pragma once

#include "tests/simulation/simulation.hpp"

namespace bursar::test {

amounts current_balances(const persistence::memory_tables&, const std::string& account);

/// The supply adds up, the audit finds nothing, and no stock is oversold.
void check_books(const simulation_record&);

/// The transactions and the checkpoints are enough to make every other table again.
void check_rebuild(const simulation_record&);

}  // namespace bursar::test
