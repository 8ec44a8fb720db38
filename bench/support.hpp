#pragma once

#include "bench/figures.hpp"
#include "bench/measure.hpp"

namespace bursar::bench {

/// `bursar grant` against `apply`, `trace` over a tenth of the accounts, and `erase`.
void run_support(const testbed&, figures&);

}  // namespace bursar::bench
