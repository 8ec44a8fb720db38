#pragma once

#include "bench/figures.hpp"
#include "bench/measure.hpp"

namespace bursar::bench {

/// Purchases whose goods have a ceiling, against plain ones.
void run_ceilings(const testbed&, figures&);

/// `report supply` and `report paid` of the last day, after one day of play and after ten.
void run_daily_reports(const testbed&, figures&);

}  // namespace bursar::bench
