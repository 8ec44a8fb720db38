#pragma once

#include "tests/simulation/simulation.hpp"

namespace bursar::test {

/// Each write is stored at most once, and as its callers were told.
void check_answers(const simulation_record&, const std::vector<economy::entry>&);

/// A notice that a caller saw stored is stored as told, and only once was it new.
void check_notices(const simulation_record&, const std::vector<economy::entry>&);

/// Each applied entry was delivered, in its account's order.
void check_events(const simulation_record&, const std::vector<economy::entry>&);

}  // namespace bursar::test
