// Bursar, through `bursar apply`.
#pragma once

#include <functional>
#include <span>

#include "bench/measure.hpp"

namespace bursar::bench {

/// A release's `bursar`, and its database.
struct command {
  std::string program;
  std::string url;
};

using line_observer = std::function<void(const std::string& result)>;

std::string purchase_line(std::size_t account, std::string_view offer = "potion");
/// They load the first so many accounts.
std::string balance_lines(std::size_t accounts);

/// The rate of one `apply` on the `timed` lines, from the moment that it has answered those before them.
double run_apply(const command&, const std::string& untimed, const std::string& timed,
                 const line_observer& = {});

/// The median time of each command for one line at a time, in ms. They take turns, once each has answered
/// `untimed`.
std::vector<double> lone_medians_ms(std::span<const command>, const std::string& untimed,
                                    const std::function<std::string()>& next_line, seconds duration);

/// The rate of several processes together, each with 1,024 of `next_line` in flight.
double run_applies(const std::string& url, std::size_t processes,
                   const std::function<std::string()>& next_line, seconds duration);

/// The resident set after a purchase by each account, with at most `bound` accounts kept. It takes a
/// process of its own, since an allocator holds on to what earlier runs have freed.
double bytes_held_by_apply(const std::string& url, std::size_t accounts, std::size_t bound);

}  // namespace bursar::bench
