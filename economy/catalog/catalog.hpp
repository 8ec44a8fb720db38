// The only source of prices and rewards.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "economy/catalog/calendar.hpp"
#include "economy/request/form.hpp"
#include "economy/request/limits.hpp"

namespace bursar::economy {

struct asset_terms {
  bool tradable = false;
  amount max = max_amount;
  /// A grant or a reward fills the asset to `max` instead of being refused.
  bool discards_overflow = false;
  /// Each unit is an item.
  bool unique = false;
  bool operator==(const asset_terms&) const = default;
};

struct purchase_limit {
  amount count = 0;
  period per = period::ever;
  bool operator==(const purchase_limit&) const = default;
};

struct offer_terms {
  amounts price;
  amounts grants;
  bool available = true;
  std::optional<timestamp> starts;
  std::optional<timestamp> ends;
  std::optional<purchase_limit> limit;
  std::optional<amount> stock;

  [[nodiscard]] bool on_sale(timestamp now) const {
    return available && (!starts || now >= *starts) && (!ends || now < *ends);
  }
  bool operator==(const offer_terms&) const = default;
};

/// Each kind remembers its claims in its own way, so a reward that changed kind could be claimed twice.
enum class reward_kind { plain, periodic, exclusive };

struct reward_terms {
  amounts grants;
  std::optional<period> every;
  bool exclusive = false;

  [[nodiscard]] reward_kind kind() const {
    if (every) return reward_kind::periodic;
    return exclusive ? reward_kind::exclusive : reward_kind::plain;
  }
  bool operator==(const reward_terms&) const = default;
};

struct catalog {
  /// 0 until it is published.
  std::int64_t version = 0;
  economy::calendar calendar;
  std::map<std::string, asset_terms> assets;
  std::map<std::string, std::vector<std::string>> pools;
  std::map<std::string, offer_terms> offers;
  std::map<std::string, reward_terms> rewards;
  /// Rewards that earlier versions had, so that none comes back as another kind.
  std::map<std::string, reward_kind> dropped_rewards;
  /// Accounts for which assets have no `max`: ids, or prefixes that end in `*`.
  std::vector<std::string> uncapped;

  [[nodiscard]] bool is_unique(const std::string& asset) const;
  /// The units of unique assets among the positive ones of these.
  [[nodiscard]] amount count_items(const amounts&) const;
  [[nodiscard]] bool is_uncapped(std::string_view account) const;
  bool operator==(const catalog&) const = default;
};

/// The most amounts that the result of `shop` can hold.
std::size_t shop_size(const catalog&);

/// Why `next` can't be published after `current`.
fault succession_fault(const catalog& current, const catalog& next);

/// `next` as it is published after `current`. If it says nothing new, that is `current` itself.
catalog succeed(const catalog& current, catalog next);

/// The value under `id`, or null.
template <class Map, class Key>
const typename Map::mapped_type* find(const Map& map, const Key& id) {
  const auto found = map.find(id);
  return found == map.end() ? nullptr : &found->second;
}

}  // namespace bursar::economy
