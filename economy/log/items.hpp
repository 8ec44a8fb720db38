// An item's life is a chain of steps, numbered from 1. Each is a claim, so the database lets only one
// transaction take it, and the claims lead to the item's trail.
#pragma once

#include <bursar/result.hpp>

#include "economy/log/position.hpp"

namespace bursar::economy {

enum class item_place {
  held,
  on_hold,
  destroyed,
  /// Another entry of the same transaction has it, and takes the step.
  passed_on,
};

/// An item as an entry leaves it.
struct item_record {
  /// The draft gives a new one its id.
  bursar::item item;
  item_place place = item_place::held;
  std::int64_t step = 1;
  /// Its order among the account's items. The draft gives one to an item that comes with 0.
  std::int64_t slot = 0;
  bool operator==(const item_record&) const = default;
};

/// More than the items that can come to an account in one entry.
inline constexpr std::int64_t slots_in_an_entry = 1024;

/// A row of `item_state`: the item's last step, without its `change`, and the entry that took it.
struct placed_item {
  position at;
  item_record last;

  [[nodiscard]] bool is_held_by(const std::string& account) const {
    return last.place == item_place::held && at.account == account;
  }
  bool operator==(const placed_item&) const = default;
};

inline std::string step_claim(const std::string& item, std::int64_t step) {
  return "item:" + item + ":" + std::to_string(step);
}

}  // namespace bursar::economy
