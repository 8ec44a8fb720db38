#pragma once

#include <deque>
#include <limits>
#include <mutex>
#include <utility>
#include <vector>

namespace bursar::actors {

/// Gathers items for one actor, so that a message wakes it for many. Items keep their order. It is
/// thread-safe, and bounded like the engine's pending requests.
template <class Item>
class inbox {
 public:
  /// True if the caller must now wake the actor. Once the inbox is closed, the item is dropped.
  [[nodiscard]] bool add(Item item) {
    const std::scoped_lock lock{mutex_};
    if (is_closed_) return false;
    items_.push_back(std::move(item));
    return items_.size() == 1;
  }

  struct taken {
    std::vector<Item> items;
    /// Then no caller will wake the actor, and it must come back by itself.
    bool has_more = false;
  };

  /// The oldest.
  taken take(std::size_t max_items = std::numeric_limits<std::size_t>::max()) {
    const std::scoped_lock lock{mutex_};
    const auto end = items_.begin() + static_cast<std::ptrdiff_t>(std::min(max_items, items_.size()));
    std::vector<Item> oldest{std::make_move_iterator(items_.begin()), std::make_move_iterator(end)};
    items_.erase(items_.begin(), end);
    return {std::move(oldest), !items_.empty()};
  }

  /// For the actor's end. Drops the items, as a mailbox would.
  void close() {
    std::unique_lock lock{mutex_};
    is_closed_ = true;
    const auto dropped = std::exchange(items_, {});
    // Their destructors may run a caller's callback, which may add another.
    lock.unlock();
  }

 private:
  std::mutex mutex_;
  std::deque<Item> items_;
  bool is_closed_ = false;
};

}  // namespace bursar::actors
