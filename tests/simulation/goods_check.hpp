#pragma once

#include "tests/simulation/simulation.hpp"

namespace bursar::test {

/// From what results and requests show, and not from the engine's steps and claims: no item is ever in two
/// places, each hold ends at most once, and the tables end where the transactions do. The entries are in the
/// order of their accounts and sequences.
void check_items_and_holds(const persistence::memory_tables&, const std::vector<economy::entry>&);

}  // namespace bursar::test
