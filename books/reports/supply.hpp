// How much of each asset there is, what makes and destroys it, and who has it. Each call belongs inside a
// snapshot, and throws `error`.
#pragma once

#include "books/store.hpp"
#include "persistence/totals/stored.hpp"

namespace bursar::books {

/// Both are included.
struct day_range {
  economy::day_number first = economy::earliest_day;
  economy::day_number last = economy::latest_day;
};

struct supply_line {
  economy::day_number day = 0;
  std::string asset;
  economy::total_sums sums{};
  /// At the day's end, with what is on hold.
  economy::wide_amount supply = 0;
  std::map<std::string, economy::total_sums> by_cause{};
};

/// Gives a line for each day and asset that changed, in that order.
void report_supply(const totals_reader&, day_range, const std::function<void(const supply_line&)>& on_line);

struct holder {
  std::string account;
  amount units = 0;
  amount on_hold = 0;
};

/// Largest first, by both numbers together. It reads a row of every account.
std::vector<holder> report_holders(store&, const std::string& asset, std::size_t limit);

}  // namespace bursar::books
