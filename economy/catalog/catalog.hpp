// The only source of prices and rewards.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include <boost/container/flat_map.hpp>

#include "economy/catalog/lineage.hpp"
#include "economy/catalog/terms.hpp"
#include "economy/request/form.hpp"

namespace bursar::economy {

inline constexpr auto never = timestamp::max();

/// Of a table, with the tables that it leads to.
struct table_summary {
  /// Of all that it may give, the asset that expires first. Empty if none does.
  std::string first_to_expire{};
  /// Some of it, or of what that converts into, `refuses_overflow`.
  bool may_refuse = false;
  /// Some of that has a ceiling.
  bool has_ceiling = false;
  /// Some of that is in a bag.
  bool fills_a_bag = false;
  /// The most tables that one draw goes through.
  std::size_t depth = 1;
  /// Their entries. A table that two ways lead to may count twice.
  std::size_t entries = 0;
  /// For each of its own entries, the weight of those up to and with it that have no pity rule.
  std::vector<amount> running_weights{};
};

/// What follows from a catalog's terms, so that no request searches them. It is neither stored nor compared.
struct catalog_index {
  /// The places of each tag's offers among all, in order.
  std::map<std::string, std::vector<std::size_t>> tagged;
  /// Those that are periodic or have a list price.
  std::vector<std::string> rewards_in_shop;
  std::set<std::string> limit_counters;
  std::set<std::string> pity_counters;
  /// The assets with `regen_phases`, and those with `expires`.
  std::vector<std::string> regenerating;
  std::vector<std::string> expiring;
  /// Those with `initial`.
  std::vector<std::string> with_initial;
  /// By each asset that is or was the `plus` of a `regen`: the assets whose `up_to` it raises.
  std::map<std::string, std::set<std::string>> raised_by;
  /// By asset: the bag that it is in, and those whose `plus` it is.
  std::unordered_map<std::string, std::string> bag_of;
  std::map<std::string, std::vector<std::string>> bags_enlarged_by;
  /// By its first id, each offer that has a stock and has been renamed.
  std::map<std::string, std::string> renamed_stocks;
  /// The same for each table.
  std::map<std::string, std::string> renamed_tables;
  /// By its first id, the later ids of each reward that has been renamed.
  std::map<std::string, std::vector<std::string>> later_reward_ids;
  count_heirs limit_heirs;
  count_heirs pity_heirs;
  /// No other index of this process has it.
  std::uint64_t id = 0;
  /// By table.
  std::map<std::string, table_summary> tables;
  /// The most amounts that the result of `shop` can hold.
  std::size_t shop_size = 0;
  bool has_lots = false;
  /// Some asset has `becomes`.
  bool has_conversions = false;
  bool has_paid_assets = false;
  bool has_ceilings = false;
  bool has_refilling_stock = false;

  bool operator==(const catalog_index& /*other*/) const { return true; }
};

/// What rolls depend on. It is no part of a catalog's terms.
struct draw_secret {
  std::string bytes;
  /// The number of the draw key that it comes from, or 0 for none.
  std::int64_t key = 0;
  /// Why nothing can be drawn, if it has no bytes.
  std::string lack{};
  bool operator==(const draw_secret& /*other*/) const { return true; }
};

struct catalog {
  /// 0 until it is published.
  std::int64_t version = 0;
  economy::calendar calendar;
  std::map<std::string, asset_terms> assets;
  std::map<std::string, std::vector<std::string>> pools;
  std::map<std::string, bag_terms> bags;
  boost::container::flat_map<std::string, offer_terms> offers;
  std::map<std::string, reward_terms> rewards;
  /// Rewards that earlier versions had, so that none comes back as another kind.
  std::map<std::string, reward_kind> dropped_rewards;
  /// Accounts for which assets have no `max`: ids, or prefixes that end in `*`.
  std::vector<std::string> uncapped;
  std::map<std::string, table_terms> tables;
  /// An earlier version had another calendar, so a stock may have been sold under a date that is yet to come.
  bool calendar_has_moved = false;
  economy::lineage lineage;
  catalog_index index;
  draw_secret secret;

  /// Call it once the terms have been read.
  void build_index();

  /// The asset itself, or those of the pool.
  [[nodiscard]] std::vector<std::string> members_of(const std::string& name) const;
  /// Plain ones for an asset that it lacks.
  [[nodiscard]] const asset_terms& terms_of(const std::string& asset) const;
  [[nodiscard]] bool is_unique(const std::string& asset) const;
  [[nodiscard]] bool is_paid(const std::string& asset) const {
    return index.has_paid_assets && terms_of(asset).paid;
  }
  /// Whether it is, or was when it was dropped.
  [[nodiscard]] bool is_exclusive(const std::string& reward) const;
  /// This one, and then each other id that the reward has had.
  [[nodiscard]] std::vector<std::string> ids_of_reward(const std::string& id) const;
  /// The id that the reward has now. It is this one if the reward has been dropped.
  [[nodiscard]] std::string current_id_of_reward(const std::string& id) const;
  /// With what each asset has become by now in its place. The amounts may be negative.
  [[nodiscard]] amounts as_converted(amounts, timestamp now) const;
  /// The units of unique assets among the positive ones of these.
  [[nodiscard]] amount count_items(const amounts&) const;
  /// Of the assets that the deal may draw, the one that expires first. Null if none does.
  [[nodiscard]] const std::string* first_prize_to_expire(const deal_terms&) const;
  /// When the offer goes off sale, whatever its `ends`, since an asset that it grants or a part of its price
  /// has expired. It may be `never`.
  [[nodiscard]] timestamp end_of_goods(const offer_terms&) const;
  [[nodiscard]] bool is_uncapped(std::string_view account) const;
  bool operator==(const catalog&) const = default;
};

/// The value under `id`, or null.
template <class Map, class Key>
const typename Map::mapped_type* find(const Map& map, const Key& id) {
  const auto found = map.find(id);
  return found == map.end() ? nullptr : &found->second;
}

/// The amount under `id`, or 0.
amount amount_in(const auto& map, const auto& id) {
  const auto* found = find(map, id);
  return found != nullptr ? *found : 0;
}

}  // namespace bursar::economy
