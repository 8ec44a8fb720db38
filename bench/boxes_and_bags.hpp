#pragma once

#include "bench/figures.hpp"
#include "bench/measure.hpp"

namespace bursar::bench {

/// Box draws and purchases into a bag, against plain purchases. Then the writes of an account with a large
/// bag, and of one with many rentals.
void run_boxes_and_bags(const testbed&, figures&);

}  // namespace bursar::bench
