#include "economy/totals/surges.hpp"

#include "economy/catalog/catalog.hpp"

namespace bursar::economy {
namespace {

constexpr int times_the_usual = 4;
/// With less than both of these, it is chance.
constexpr int least_excess = 100;
constexpr int least_entries = 20;
/// The excess must be this part of the asset's usual day, or it doesn't matter.
constexpr int part_of_the_asset = 10;
/// An asset has no usual day before.
constexpr day_number least_days = 3;

/// A number for each day, from the asset's first.
using daily_units = std::vector<wide_amount>;

wide_amount median_before(const daily_units& units, std::ptrdiff_t day) {
  daily_units earlier{units.begin() + std::max<std::ptrdiff_t>(day - usual_days, 0), units.begin() + day};
  const auto middle = earlier.begin() + std::ssize(earlier) / 2;
  std::ranges::nth_element(earlier, middle, std::less<>{});
  return *middle;
}

void add_surges(const daily_causes& days, day_number first, bool is_made, std::vector<surge>& found) {
  const auto start = days.begin()->first;
  const auto length = static_cast<std::size_t>(days.rbegin()->first - start + 1);
  daily_units of_asset(length);
  std::map<std::string_view, std::vector<std::pair<std::size_t, wide_amount>>> by_cause;
  for (const auto& [day, causes] : days) {
    const auto place = static_cast<std::size_t>(day - start);
    for (const auto& [cause, sums] : causes) {
      const auto units = is_made ? sums.made : sums.destroyed;
      of_asset[place] += units;
      if (units != 0) by_cause[cause].emplace_back(place, units);
    }
  }
  daily_units of_cause(length);
  for (const auto& [cause, listed] : by_cause) {
    for (const auto& [place, units] : listed) {
      of_cause[place] = units;
      const auto day = static_cast<day_number>(place);
      // What comes every week is usual too.
      const bool is_weekly = place >= 7 && units <= 2 * of_cause[place - 7];
      if (day < std::max(least_days, first - start) || is_weekly) continue;
      const auto usual = median_before(of_cause, day);
      const bool is_chance =
          units - usual < least_excess && days.at(start + day).at(std::string{cause}).entries < least_entries;
      if (units >= times_the_usual * usual && !is_chance &&
          part_of_the_asset * (units - usual) >= median_before(of_asset, day))
        found.push_back({start + day, std::string{cause}, is_made, units, usual});
    }
    for (const auto& [place, units] : listed) of_cause[place] = 0;
  }
}

}  // namespace

std::vector<surge> find_surges(const daily_causes& days, day_number first) {
  std::vector<surge> found;
  if (days.empty()) return found;
  for (const bool is_made : {true, false}) add_surges(days, first, is_made, found);
  std::ranges::stable_sort(found, {}, &surge::day);
  return found;
}

}  // namespace bursar::economy
