// What a table may give, whatever is rolled.
#pragma once

#include <functional>

#include "economy/draws/boxes.hpp"

namespace bursar::economy {

/// The draws that a request is about to make.
struct draw_plan {
  /// How many, by table.
  amounts draws{};
  /// By box. One that it lacks is full.
  std::map<std::string, box_contents> left{};

  [[nodiscard]] bool empty() const { return draws.empty(); }
  [[nodiscard]] bool has_table_that(bool table_summary::*is_so, const catalog&) const;
};

/// With the account's boxes as they are once the deal has refilled them.
draw_plan plan_draws(const deal_terms&, amount quantity, const account_view&, const catalog&);

using asset_test = std::function<bool(const std::string& asset)>;
using room_by_asset = std::function<amount(const std::string& asset)>;
/// Adds what so many units of an asset count for, under any names.
using prize_measure = std::function<void(const std::string& asset, amount units, amounts& sums)>;

/// Under each name, the most that the draws could add up to. An asset that `may_overflow` also counts as all
/// that it would convert into.
amounts most_counted(const draw_plan&, const catalog&, const asset_test& may_overflow, const prize_measure&);

/// The same, of each asset's units.
amounts most_drawn(const draw_plan&, const catalog&, const asset_test& may_overflow);
/// With nothing converted.
amounts most_rolled(const draw_plan&, const catalog&);

/// Whether the draws could give more of a prize than there is room for.
asset_test past_room(const draw_plan&, const catalog&, room_by_asset);

/// Of each asset, what one draw gives for certain.
amounts least_drawn(const std::string& table, const catalog&);
/// The same for so many draws from a box that is full.
amounts least_from_box(const std::string& box, amount draws, const catalog&);

/// A prize that can't be given.
struct excess_prize {
  std::string asset;
  amount most = 0;
};

/// The first asset of which the draws could give more than there is `room` for, and which has no `overflow`.
std::optional<excess_prize> find_excess(const draw_plan&, const catalog&, const room_by_asset& room);

}  // namespace bursar::economy
