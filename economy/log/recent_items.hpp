#pragma once

#include <algorithm>

#include "economy/log/items.hpp"

namespace bursar::economy {

/// The last few items that an account got or edited, and still holds, so that their next write needs no load.
class recent_items {
 public:
  void note(const item_record& changed) {
    std::erase_if(oldest_first_, [&](const item_record& kept) { return kept.item.id == changed.item.id; });
    if (changed.place != item_place::held || changed.item.data.size() > max_data_bytes) return;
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
