#pragma once

#include "bench/figures.hpp"
#include "bench/measure.hpp"

namespace bursar::bench {

/// Rewards, purchases, draws, stamina, trades, holds and reads together, with four busy accounts.
void run_whole_game(const testbed&, figures&);

}  // namespace bursar::bench
