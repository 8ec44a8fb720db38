// Bursar, through `bursar apply`.
#pragma once

#include <functional>

#include "bench/measure.hpp"

namespace bursar::bench {

/// The rate on `purchases`, from the moment that it has loaded every account.
double run_apply(const std::string& url, std::size_t accounts, std::size_t purchases);

/// The rate of several processes together, each with 1,024 of `next_line` in flight.
double run_applies(const std::string& url, std::size_t processes,
                   const std::function<std::string()>& next_line, seconds duration);

/// The resident set after a purchase by each account, with at most `bound` accounts kept. It takes a
/// process of its own, since an allocator holds on to what earlier runs have freed.
double bytes_held_by_apply(const std::string& url, std::size_t accounts, std::size_t bound);

}  // namespace bursar::bench
