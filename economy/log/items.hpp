// An item's life is a chain of steps, numbered from 1. Each is a claim, so the database lets only one
// transaction take it, and the claims lead to the item's trail.
#pragma once

#include <algorithm>

#include <bursar/result.hpp>

#include "economy/log/position.hpp"

namespace bursar::economy {

enum class item_place {
  inventory,
  on_hold,
  destroyed,
  /// Another entry of the same transaction has it, and takes the step.
  passed_on,
};

inline bool has_lapsed(const item& rented, timestamp now) {
  return rented.until && *rented.until <= now;
}

/// An item as an entry leaves it.
struct item_record {
  /// The draft gives a new one its id.
  bursar::item item;
  item_place place = item_place::inventory;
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

  [[nodiscard]] bool is_in_inventory_of(const std::string& account) const {
    return last.place == item_place::inventory && at.account == account;
  }
  bool operator==(const placed_item&) const = default;
};

inline std::string step_claim(const std::string& item, std::int64_t step) {
  return "item:" + item + ":" + std::to_string(step);
}

/// The last few items that an account got or edited, and still has, so that their next write needs no load.
class recent_items {
 public:
  void note(const item_record& changed) {
    std::erase_if(oldest_first_, [&](const item_record& kept) { return kept.item.id == changed.item.id; });
    if (changed.place != item_place::inventory || changed.item.data.size() > max_data_bytes) return;
    if (oldest_first_.size() == capacity) oldest_first_.erase(oldest_first_.begin());
    oldest_first_.push_back(changed);
  }

  /// Null if it isn't here, which says nothing about the account.
  [[nodiscard]] const item_record* find(const std::string& id) const {
    const auto found =
        std::ranges::find_if(oldest_first_, [&](const auto& kept) { return kept.item.id == id; });
    return found != oldest_first_.end() ? &*found : nullptr;
  }

 private:
  // Together they keep it under 2 KB, beside the 3 KB of a resident account.
  static constexpr std::size_t capacity = 4;
  static constexpr std::size_t max_data_bytes = 256;

  std::vector<item_record> oldest_first_;
};

}  // namespace bursar::economy
