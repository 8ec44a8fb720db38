// The units of an asset that lapse, and when. An account may also hold units that are in no lot, and never
// do.
#pragma once

#include <vector>

#include <bursar/result.hpp>

namespace bursar::economy {

struct lot {
  amount units = 0;
  /// The first unit lapses then, and each of the others `step` after the one before.
  timestamp at{};
  std::chrono::seconds step{};
  /// Some of its units were due up to this much earlier, before they joined it.
  std::chrono::milliseconds delay{};

  [[nodiscard]] timestamp last_at() const { return at + step * (units - 1); }
  bool operator==(const lot&) const = default;
};

/// In the order of their times.
using lot_list = std::vector<lot>;

/// Of one asset in one account.
inline constexpr std::size_t max_lots = 256;

amount units_in(const lot_list&);

// Each of these takes as many as there are, and returns them.
lot_list take_first(lot_list&, amount units);
lot_list take_last(lot_list&, amount units);
lot_list take_lapsed(lot_list&, timestamp now);
/// Only of the times of `wanted`, and no more than it has of each.
lot_list take_like(lot_list&, const lot_list& wanted, amount units);
/// Only from the lots that units of the time of `wanted` are in, and no more than it has.
lot_list take_same(lot_list&, const lot& wanted);

/// Past `max_lots`, the lot whose neighbours are closest in time joins the later one. So nothing lapses
/// early.
void add_lots(lot_list&, const lot_list& more);

/// One for each time. Past `max_lots` of them, the last has all the rest, at the time of the last unit.
std::vector<expiry> expiries_of(lot_list);

}  // namespace bursar::economy
