#include "economy/log/lots.hpp"

#include <algorithm>
#include <limits>

namespace bursar::economy {
namespace {

/// Takes from each lot in turn up to its first `most(lot)` units, and no more than `wanted` in all.
lot_list take_fronts(lot_list& from, amount wanted, const auto& most) {
  lot_list taken;
  for (auto& each : from) {
    const auto units = std::min<amount>({wanted, most(each), each.units});
    if (units <= 0) continue;
    wanted -= units;
    taken.push_back({units, each.at, each.step, each.delay});
    each = {each.units - units, each.at + each.step * units, each.step, each.delay};
  }
  std::erase_if(from, [](const lot& each) { return each.units == 0; });
  std::ranges::sort(from, {}, &lot::at);
  return taken;
}

void merge_closest(lot_list& lots) {
  // A lot may already hold units from as early as the time of the one before it.
  const auto delay_of = [&](std::size_t place) { return lots[place + 1].at - lots[place - 1].at; };
  std::size_t closest = 1;
  for (std::size_t place = 2; place + 1 < lots.size(); ++place) {
    if (delay_of(place) < delay_of(closest)) closest = place;
  }
  auto& earlier = lots[closest];
  auto& later = lots[closest + 1];
  const auto units = earlier.units + later.units;
  const bool are_alike = earlier.step == later.step;
  const auto first_due = std::min(earlier.at - earlier.delay, later.at - later.delay);
  later =
      are_alike ? lot{units, later.at, later.step} : lot{units, std::max(earlier.last_at(), later.last_at())};
  later.delay = later.at - first_due;
  lots.erase(lots.begin() + static_cast<std::ptrdiff_t>(closest));
  if (!are_alike) std::ranges::sort(lots, {}, &lot::at);
}

}  // namespace

amount units_in(const lot_list& lots) {
  amount sum = 0;
  for (const auto& each : lots) sum += each.units;
  return sum;
}

lot_list take_first(lot_list& from, amount units) {
  return take_fronts(from, units, [](const lot& each) { return each.units; });
}

lot_list take_last(lot_list& from, amount units) {
  auto kept = take_first(from, std::max<amount>(units_in(from) - units, 0));
  std::swap(kept, from);
  return kept;
}

lot_list take_lapsed(lot_list& from, timestamp now) {
  return take_fronts(from, std::numeric_limits<amount>::max(), [&](const lot& each) -> amount {
    if (now < each.at) return 0;
    return each.step.count() == 0 ? each.units : (now - each.at) / each.step + 1;
  });
}

lot_list take_like(lot_list& from, const lot_list& wanted, amount units) {
  return take_fronts(from, units, [&](const lot& each) {
    const auto like = std::ranges::find(wanted, each.at, &lot::at);
    return like != wanted.end() ? like->units : 0;
  });
}

lot_list take_same(lot_list& from, const lot& wanted) {
  return take_fronts(from, wanted.units, [&](const lot& each) {
    return each.at - each.delay <= wanted.at && wanted.at <= each.at ? each.units : 0;
  });
}

void add_lots(lot_list& lots, const lot_list& more) {
  for (const auto& each : more) {
    const auto later = std::ranges::upper_bound(lots, each.at, {}, &lot::at);
    auto* before = later != lots.begin() ? &*std::prev(later) : nullptr;
    if (before != nullptr && before->step == each.step && before->last_at() + each.step == each.at) {
      before->units += each.units;
      before->delay = std::max(before->delay, each.delay);
      continue;
    }
    lots.insert(later, each);
    if (lots.size() > max_lots) merge_closest(lots);
  }
}

std::vector<expiry> expiries_of(lot_list lots) {
  std::vector<expiry> listed;
  while (!lots.empty()) {
    const auto at =
        listed.size() + 1 < max_lots ? lots.front().at : std::ranges::max(lots, {}, &lot::last_at).last_at();
    listed.push_back({units_in(take_lapsed(lots, at)), at});
  }
  return listed;
}

}  // namespace bursar::economy
