#include "economy/log/paid_lots.hpp"

#include <algorithm>

#include "economy/proportion.hpp"

namespace bursar::economy {
namespace {

amount money_for(amount units, const paid_lot& whole) {
  return units == whole.units ? whole.money : proportion(whole.money, units, whole.units);
}

}  // namespace

paid_lot split_off(paid_lot& from, amount units) {
  paid_lot part{from.slot, units, money_for(units, from), from.currency, from.store};
  from.units -= part.units;
  from.money -= part.money;
  return part;
}

paid_lots split_off(paid_lots& from, amount units) {
  paid_lots parts;
  for (auto next = from.begin(); next != from.end() && units > 0; ++next)
    units -= parts.emplace_back(split_off(*next, std::min(units, next->units))).units;
  std::erase_if(from, [](const paid_lot& each) { return each.units == 0; });
  return parts;
}

paid_lots slice_from_end(const paid_lots& lots, amount skipped, amount units) {
  paid_lots parts;
  for (auto each = lots.rbegin(); each != lots.rend() && units > 0; ++each) {
    const auto from = std::min(skipped, each->units);
    const auto to = std::min(from + units, each->units);
    skipped -= from;
    units -= to - from;
    if (to == from) continue;
    parts.push_back(
        {each->slot, to - from, money_for(to, *each) - money_for(from, *each), each->currency, each->store});
  }
  std::ranges::reverse(parts);
  return parts;
}

amount units_in(const paid_lots& lots) {
  amount sum = 0;
  for (const auto& each : lots) sum += each.units;
  return sum;
}

}  // namespace bursar::economy
