#pragma once

#include "economy/log/entry.hpp"

namespace bursar::test {

/// For `workload::season`: no box gives a prize twice, no bag is passed, no rental outlives its time, no tank
/// counts backwards, and `initial` comes once.
void check_season(const std::vector<economy::entry>&);

/// A `balance` counts the slots of what it shows.
void check_bag_in(const result&);

}  // namespace bursar::test
