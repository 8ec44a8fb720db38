#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>

#include <absl/numeric/int128.h>
#include <boost/container/flat_map.hpp>
#include <boost/container/small_vector.hpp>

#include <bursar/result.hpp>

#include "economy/boxed.hpp"
#include "economy/log/archive.hpp"
#include "economy/log/items.hpp"
#include "economy/log/marks.hpp"

namespace bursar::economy {

/// Drawn at random each time that a transaction is decided. It tells our row from another that took the same
/// place.
enum class nonce : std::uint64_t {};

/// Where an account stands: its last entry. A repair of its tables draws a new nonce.
struct head {
  sequence_number sequence = 0;
  economy::nonce nonce{};
  bool operator==(const head&) const = default;
};

/// For an account with many assets, so that a write needn't look at each to see that none has lapsed.
struct lapse_forecast {
  /// The `id` of the catalog's index that it was made by.
  std::uint64_t catalog = 0;
  /// Nothing lapses before this, unless it is among those that have `changed` since.
  timestamp first{};
  std::set<std::string> changed{};
};

/// The same, so that a write needn't count them to see that a bag has room.
struct slot_count {
  std::uint64_t catalog = 0;
  /// By bag.
  std::map<std::string, absl::int128> used{};
  /// Each asset that has changed since, with the balance that it was counted at.
  amounts outdated{};
};

/// What an account's entries add up to. Only `apply` changes it.
struct account_state {
  /// An account with no more than these keeps no cache.
  static constexpr std::size_t few_assets = 32;

  economy::head head;
  std::int64_t version = 0;
  /// With a zero for each asset that it once had.
  boost::container::flat_map<std::string, amount> balances;
  std::map<mark_id, mark> marks;
  /// No load fills it.
  recent_items items{};
  /// Of its last entry.
  timestamp time = timestamp::min();
  /// The archiver moves it, and draws a new nonce as it does.
  archive_end archived{};
  // Caches, which the rules of time and of bags keep.
  mutable boxed<lapse_forecast> lapses{};
  mutable boxed<slot_count> slots{};

  void set_item(const item_record& changed) { items.note(changed); }

  void set_balance(const std::string& asset, amount units) {
    const auto before = std::exchange(balances[asset], units);
    if (lapses) lapses->changed.insert(asset);
    if (slots) slots->outdated.try_emplace(asset, before);
  }

  void set_mark(const mark_id& id, const std::optional<mark>& value) {
    if (lapses && id.kind == marks::expiries::kind) lapses->changed.insert(id.name);
    if (value) {
      marks[id] = *value;
    } else {
      marks.erase(id);
    }
  }
};

/// What some entries change in an `account_state`, without a copy of the rest.
struct account_changes {
  economy::head head;
  std::int64_t version = 0;
  boost::container::small_flat_map<std::string, amount, 2> balances{};
  /// Empty for one that is deleted.
  std::map<mark_id, std::optional<mark>> marks{};
  timestamp time = timestamp::min();

  static account_changes none_to(const account_state& state) {
    return {.head = state.head, .version = state.version, .time = state.time};
  }

  /// Null unless the entries leave it set.
  template <class Mark>
  [[nodiscard]] const Mark* find_mark(const std::string& name) const {
    const auto found = marks.empty() ? marks.end() : marks.find(id_of<Mark>(name));
    return found != marks.end() && found->second ? std::get_if<Mark>(&*found->second) : nullptr;
  }

  void set_balance(const std::string& asset, amount units) { balances[asset] = units; }
  void set_mark(const mark_id& id, const std::optional<mark>& value) { marks[id] = value; }
  /// A draft and the audit each follow items across accounts instead.
  static void set_item(const item_record& /*changed*/) {}
};

}  // namespace bursar::economy
