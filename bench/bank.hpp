// One account that many others trade with.
#pragma once

#include "bench/figures.hpp"
#include "bench/measure.hpp"

namespace bursar::bench {

/// Transfers into it, out of it and in batches, from one process and from four, against random pairs.
void run_bank(const testbed&, figures&);

/// A member's own writes against an outsider's, while each of 200 members keeps a deposit in flight.
void run_bank_members(const testbed&, figures&);

}  // namespace bursar::bench
