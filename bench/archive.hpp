#pragma once

#include "bench/figures.hpp"
#include "bench/measure.hpp"

namespace bursar::bench {

/// `bursar archive` on 100 purchases by each account: its speed and its memory, what it leaves, the audit
/// afterwards, and purchases beside it and after it.
void run_archive(const testbed&, figures&);

/// The database's bytes, day by day, in a game that keeps a week.
void run_window(const testbed&, figures&);

}  // namespace bursar::bench
