#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>

#include <boost/container/flat_map.hpp>
#include <boost/container/small_vector.hpp>

#include <bursar/result.hpp>

#include "economy/log/lots.hpp"
#include "economy/log/paid_lots.hpp"
#include "economy/log/recent_items.hpp"

namespace bursar::economy {

/// Drawn at random each time that a transaction is decided. It tells our row from another that took the same
/// place.
enum class commit_id : std::uint64_t {};

/// An account's last row.
struct head {
  sequence_number sequence = 0;
  commit_id commit{};
  bool operator==(const head&) const = default;
};

struct mark_id {
  std::string kind;
  std::string name;
  auto operator<=>(const mark_id&) const = default;
};

/// Units in the day, the week and the month that hold a mark's time, and in all.
struct period_counts {
  amount day = 0;
  amount week = 0;
  amount month = 0;
  amount ever = 0;
  bool operator==(const period_counts&) const = default;
};

/// What a rule remembers about an account, such as its purchases towards a limit.
struct mark {
  amount count = 0;
  /// The time and the place of the outcome that set it.
  timestamp at{};
  sequence_number sequence = 0;
  /// When it would lapse by the catalog of that time.
  std::optional<timestamp> until{};
  /// For a limit, since a later catalog may give it another period. Release 1.0 kept only `count`.
  std::optional<period_counts> counts{};
  /// Of the account, once it was set. Only a mark that needs it has it.
  std::optional<std::int64_t> version{};
  /// For a limit of a duration: the first purchase of those in `count`.
  std::optional<timestamp> since{};
  lot_list lots{};
  /// By counter.
  amounts pity{};
  paid_lots oldest{};
  /// For a limit: no earlier entry is among those that it counts.
  sequence_number first = 0;
  bool operator==(const mark&) const = default;
};

/// What an account's entries add up to. Only `apply` changes it.
struct account_state {
  economy::head head;
  std::int64_t version = 0;
  /// With a zero for each asset that it once held.
  boost::container::flat_map<std::string, amount> balances;
  std::map<mark_id, mark> marks;
  /// No load fills it.
  recent_items items{};
  /// Of its last entry.
  timestamp time = timestamp::min();

  void set_item(const item_record& changed) { items.note(changed); }

  void set_balance(const std::string& asset, amount held) { balances[asset] = held; }

  void set_mark(const mark_id& id, const std::optional<mark>& value) {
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

  void set_balance(const std::string& asset, amount held) { balances[asset] = held; }
  void set_mark(const mark_id& id, const std::optional<mark>& value) { marks[id] = value; }
  /// A draft and the audit each follow items across accounts instead.
  static void set_item(const item_record& /*changed*/) {}
};

}  // namespace bursar::economy
