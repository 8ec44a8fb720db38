// What a catalog says of one asset, bag, offer, reward or table.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <boost/container/flat_map.hpp>

#include "economy/catalog/calendar.hpp"
#include "economy/request/limits.hpp"

namespace bursar::economy {

/// For the game. No rule reads it, but `shop` picks by tag.
struct annotations {
  std::vector<std::string> tags{};
  std::string data{};
  /// For people. It may be empty.
  std::string name{};
  bool operator==(const annotations&) const = default;
};

struct regen_terms {
  std::chrono::seconds every{};
  amount units = 0;
  amount up_to = 0;
  /// The asset that adds to `up_to`, if any.
  std::string plus{};
  bool operator==(const regen_terms&) const = default;
};

/// How an asset regenerated from one publication to the next that changed it.
struct regen_phase {
  timestamp since{};
  std::optional<regen_terms> terms{};
  bool operator==(const regen_phase&) const = default;
};

/// The most of an asset that may be made for one account.
struct ceiling_terms {
  amount in_request = max_amount;
  /// In each `per`.
  std::optional<amount> in_period{};
  cycle per = period::ever;
  bool operator==(const ceiling_terms&) const = default;
};

struct asset_terms {
  bool tradable = false;
  amount max = max_amount;
  /// A grant or a reward fills the asset to `max` instead of being refused.
  bool discards_overflow = false;
  /// Each unit is an item.
  bool unique = false;
  /// With `discards_overflow`: what each unit that doesn't fit becomes.
  amounts overflow_into{};
  std::optional<regen_terms> regen{};
  /// When all of it lapses.
  std::optional<timestamp> expires{};
  /// With `expires`: what each unit that is left becomes. Each of those expires later, if at all.
  amounts becomes{};
  /// How long each gain lasts or, with `extends`, each unit after the one before.
  std::optional<std::chrono::seconds> lasts{};
  bool extends = false;
  /// The `lasts` of a unique asset.
  std::optional<std::chrono::seconds> item_lasts{};
  /// What an account has until it first gets or spends some. It is 0 only with `regen`.
  std::optional<amount> initial{};
  /// So many units share a slot of a bag.
  amount stack = 1;
  /// Its units are kept in lots, with the money that they cost.
  bool paid = false;
  std::optional<ceiling_terms> ceiling{};
  annotations notes{};

  // What `succeed` keeps of this version and the earlier ones.
  /// Oldest first. Empty if it has never regenerated.
  std::vector<regen_phase> regen_phases{};
  /// It has had `lasts`, so accounts may have lots of it.
  bool has_lots = false;
  /// When it became `paid`, unless it has been all along.
  std::optional<timestamp> paid_since{};

  [[nodiscard]] bool has_expired(timestamp now) const { return expires && now >= *expires; }
  [[nodiscard]] bool has_converted(timestamp now) const { return !becomes.empty() && has_expired(now); }
  /// It has a cap, and nothing to do with what is past it.
  [[nodiscard]] bool refuses_overflow() const { return !discards_overflow && (max != max_amount || extends); }
  /// The most units that an account can hold if it `extends`: a century's worth.
  [[nodiscard]] amount most_periods() const {
    return extends ? 10 * max_duration / lasts.value() : max_amount;
  }
  [[nodiscard]] amount slots_for(amount units) const { return (units + stack - 1) / stack; }
  /// Its time runs for the account that holds it, so it can be neither traded nor put on hold.
  [[nodiscard]] bool is_personal() const { return regen || extends; }
  bool operator==(const asset_terms&) const = default;
};

struct bag_terms {
  /// In order.
  std::vector<std::string> assets{};
  amount slots = 0;
  /// The asset that adds to `slots`, if any.
  std::string plus{};
  bool operator==(const bag_terms&) const = default;
};

/// The id whose counts an offer, a reward or a table takes over or, if it is "", that it takes over none.
using former_id = std::optional<std::string>;

/// What offers and rewards share: what they give, when, and to whom.
struct deal_terms {
  amounts grants;
  /// How many, by table.
  amounts draws;
  /// The boxes that it fills again before it draws, in order.
  std::vector<std::string> refills;
  std::optional<timestamp> starts;
  std::optional<timestamp> ends;
  /// Of each asset or pool, an account must hold so many of the first, and own fewer of the second.
  amounts required;
  amounts unless;
  annotations notes;
  former_id was;

  [[nodiscard]] bool is_open(timestamp now) const {
    return (!starts || now >= *starts) && (!ends || now < *ends);
  }
  bool operator==(const deal_terms&) const = default;
};

struct purchase_limit {
  amount count = 0;
  cycle per = period::ever;
  /// Empty unless offers share the count.
  std::string counter{};
  bool operator==(const purchase_limit&) const = default;
};

struct offer_terms : deal_terms {
  amounts price;
  bool available = true;
  std::optional<purchase_limit> limit;
  std::optional<amount> stock;
  cycle stock_per = period::ever;
  /// It is meant to make money, alone or with others.
  bool profitable = false;
  /// What doesn't fit under a `max` goes as its asset's `overflow` says.
  bool overflows = false;

  [[nodiscard]] bool is_limited() const { return limit || stock; }
  [[nodiscard]] bool restocks() const { return stock_per != cycle{period::ever}; }
  bool operator==(const offer_terms&) const = default;
};

/// Each kind remembers its claims in its own way, so a reward that changed kind could be claimed twice.
enum class reward_kind { plain, periodic, exclusive };

struct reward_terms : deal_terms {
  std::optional<cycle> every;
  bool exclusive = false;
  /// Of one unit in a store, by currency.
  amounts list_price{};

  [[nodiscard]] reward_kind kind() const {
    if (every) return reward_kind::periodic;
    return exclusive ? reward_kind::exclusive : reward_kind::plain;
  }
  bool operator==(const reward_terms&) const = default;
};

/// Uniform, with both ends.
struct unit_range {
  amount low = 0;
  amount high = 0;
  auto operator<=>(const unit_range&) const = default;
};

struct table_entry {
  /// In a box this is its `count`, which is its weight while the box is full.
  amount weight = 0;
  std::map<std::string, unit_range> grants{};
  /// Drawn from next, unless it is empty.
  std::string table{};
  bool operator==(const table_entry&) const = default;
};

struct pity_rule {
  std::string entry;
  std::string counter{};
  /// Draws are numbered from 1, since the entry last came. From `soft` on each adds `ramp` to its weight, and
  /// from `hard` on it is certain.
  amount hard = 0;
  amount soft = 0;
  amount ramp = 0;
  /// The other entries that start the count again, in order.
  std::vector<std::string> also{};

  [[nodiscard]] bool restarts_at(const std::string& drawn) const {
    return drawn == entry || std::ranges::binary_search(also, drawn);
  }
  bool operator==(const pity_rule&) const = default;
};

/// The counter of a rule that names none.
inline std::string own_counter(const std::string& table, const std::string& entry) {
  return table + '.' + entry;
}

struct table_terms {
  boost::container::flat_map<std::string, table_entry> entries;
  std::vector<pity_rule> pity;
  amount total_weight = 0;
  /// That one draw can make, with the tables that it leads to.
  amount most_items = 0;
  former_id was;
  /// It has no pity, and no table leads to it.
  bool is_box = false;
  bool operator==(const table_terms&) const = default;
};

}  // namespace bursar::economy
