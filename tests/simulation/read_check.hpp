#pragma once

#include "tests/simulation/simulation.hpp"

namespace bursar::test {

/// Each read shows a state that the account has been in, and none older than a caller knew of.
void check_reads(const simulation_record&, const std::vector<economy::entry>&);

}  // namespace bursar::test
