// An engine that is asked for more than it can do.
#pragma once

#include "bench/figures.hpp"
#include "bench/measure.hpp"

namespace bursar::bench {

/// Grants at two and at four times the capacity, with a deadline of 1 s.
void run_overload(const testbed&, figures&);

/// The server stops for 4 s, under a deadline of 2 s and callers that resend at once.
void run_pause(const testbed&, figures&);

/// A stranger's writes beside thousands of callers of a large shop, and a history that is mostly refusals.
void run_large_reads(const testbed&, figures&);

}  // namespace bursar::bench
