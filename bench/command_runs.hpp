// Bursar, through `bursar apply`.
#pragma once

#include <functional>

#include "bench/measure.hpp"

namespace bursar::bench {

/// A release's `bursar`, and how to run it.
struct command {
  std::string program;
  std::string url;
  /// TOML.
  std::string settings{};
};

std::string purchase_line(std::size_t account, std::string_view offer = "potion");
/// They load the first so many accounts.
std::string balance_lines(std::size_t accounts);

/// The rate of one `apply` on the `timed` lines, from the moment that it has answered those before them.
double run_apply(const command&, const std::string& untimed, const std::string& timed);

/// The rate of several processes together, each with 1,024 of `next_line` in flight.
double run_applies(const std::string& url, std::size_t processes,
                   const std::function<std::string()>& next_line, seconds duration);

/// The resident set after a purchase by each account, with at most `bound` accounts kept. It takes a
/// process of its own, since an allocator holds on to what earlier runs have freed.
double bytes_held_by_apply(const std::string& url, std::size_t accounts, std::size_t bound);

}  // namespace bursar::bench
