// Items and holds at scale.
#pragma once

#include "bench/figures.hpp"
#include "bench/measure.hpp"

namespace bursar::bench {

/// An account with 20,000 items against an empty one, its pages, and trades against plain transfers.
void run_items(const testbed&, figures&);

/// An idle engine over ten open holds for each account, and then one for each account lapsing at once.
void run_holds(const testbed&, figures&);

}  // namespace bursar::bench
