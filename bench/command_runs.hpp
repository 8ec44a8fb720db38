// Bursar, through `bursar apply`.
#pragma once

#include <string>

namespace bursar::bench {

/// The rate on `purchases`, from the moment that it has loaded every account.
double run_apply(const std::string& url, std::size_t accounts, std::size_t purchases);

/// The resident set after a purchase by each account, with at most `bound` accounts kept. It takes a
/// process of its own, since an allocator holds on to what earlier runs have freed.
double bytes_held_by_apply(const std::string& url, std::size_t accounts, std::size_t bound);

}  // namespace bursar::bench
