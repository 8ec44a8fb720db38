#pragma once

#include "bench/figures.hpp"
#include "bench/measure.hpp"

namespace bursar::bench {

/// The recipe and Bursar with the database 2 ms away, and Bursar's local rate just before.
void run_distant(const testbed&, figures&);

}  // namespace bursar::bench
