#pragma once

#include "tests/simulation/simulation.hpp"

namespace bursar::test {

/// Of the database and the archive's files together, in key order.
std::vector<economy::entry> entries_of(const simulation_record&);

/// No audit was misled, the files have each archived row once, and the checkpoints and the keys follow from
/// them.
void check_archive(const simulation_record&);

}  // namespace bursar::test
