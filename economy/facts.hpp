// What a rule may need to know that an account doesn't keep in memory.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "economy/log/history_filter.hpp"

namespace bursar::economy {

struct owned_key {
  std::string account;
  /// From `unique_key`.
  std::string key;
  auto operator<=>(const owned_key&) const = default;
};

/// Up to `count` of an account's entries, newest first. An `ok` batch's own is never among them.
struct page {
  std::string account;
  sequence_number before = 0;
  std::int64_t count = 0;
  bool include_refused = false;
  /// The page may also have entries that don't pass it.
  history_filter filter{};
  /// It has only entries past this one.
  archive_end after{};
  auto operator<=>(const page&) const = default;
};

template <class Row>
struct page_of {
  std::vector<Row> rows{};
  /// If the search was cut short: the `before` from which it can go on.
  std::optional<sequence_number> cut_at{};
};

enum class item_order {
  oldest_first,
  /// So `after_slot` is above all the page's slots.
  newest_first,
  /// Only those with an `until`, from the start and of any asset.
  first_to_lapse,
};

/// Up to `count` of the items that an account has in hand.
struct item_page {
  std::string account;
  /// Empty for all.
  std::string asset;
  std::int64_t after_slot = 0;
  std::int64_t count = 0;
  item_order order = item_order::oldest_first;

  /// Whether a page without a `count` would have it.
  [[nodiscard]] bool covers(const placed_item& each) const {
    const auto& last = each.last;
    if (!each.is_in_inventory_of(account)) return false;
    if (order == item_order::first_to_lapse) return last.item.until.has_value();
    return (asset.empty() || last.item.asset == asset) &&
           (order == item_order::newest_first ? last.slot < after_slot : last.slot > after_slot);
  }
  [[nodiscard]] bool comes_before(const placed_item* one, const placed_item* other) const {
    const auto& [first, second] = std::tie(one->last, other->last);
    if (order == item_order::first_to_lapse)
      return std::tie(first.item.until, first.item.id) < std::tie(second.item.until, second.item.id);
    return order == item_order::newest_first ? first.slot > second.slot : first.slot < second.slot;
  }
  auto operator<=>(const item_page&) const = default;
};

/// Up to `count` of the open holds that an account made or is named in, in the order of their numbers.
struct hold_page {
  std::string account;
  std::int64_t after_number = 0;
  std::int64_t count = 0;
  auto operator<=>(const hold_page&) const = default;
};

/// The `count` of an account's own open holds that lapse first, in that order.
struct due_page {
  std::string account;
  std::size_t count = 0;
  auto operator<=>(const due_page&) const = default;
};

/// Up to `count` of the lots of a balance, in the order of their slots.
struct lot_page {
  /// Its `hold` is 0.
  lot_key after;
  std::size_t count = 0;
  auto operator<=>(const lot_page&) const = default;
};

struct questions {
  std::vector<owned_key> keys{};
  std::vector<position> rows{};
  std::vector<page> pages{};
  std::vector<std::string> claims{};
  std::vector<std::string> stock{};
  bool all_stock = false;
  std::vector<std::string> items{};
  std::vector<item_page> item_pages{};
  std::vector<hold_page> hold_pages{};
  std::vector<due_page> due_pages{};
  std::vector<lot_key> lots{};
  std::vector<lot_page> lot_pages{};
  std::vector<owned_key> archived_keys{};
  bool archived_before = false;
};

/// Answers from one snapshot of the database. A null entry means that there is none.
struct facts {
  using found = std::shared_ptr<const entry>;

  std::map<owned_key, found> keys;
  std::map<position, found> rows;
  std::map<page, page_of<found>> pages;
  /// The entry that made each claim.
  std::map<std::string, found> claims;
  /// Units sold and not restored, by offer.
  std::map<std::string, amount> stock;
  /// Every row of `stock`, if that was asked. The answers of one snapshot share it.
  std::shared_ptr<const std::map<std::string, amount>> all_stock;
  std::map<std::string, std::optional<placed_item>> items;
  std::map<item_page, std::vector<placed_item>> item_pages;
  /// The entries that opened them are among `rows`.
  std::map<hold_page, std::vector<listed_hold>> hold_pages;
  /// So is the entry of each page's first hold, which is usually the only one that has lapsed.
  std::map<due_page, std::vector<listed_hold>> due_pages;
  /// One that doesn't exist has no units.
  std::map<lot_key, paid_lot> lots;
  std::map<lot_page, paid_lots> lot_pages;
  std::map<owned_key, std::optional<archived_key>> archived_keys;
  /// If that was asked: the latest `archive_end::before` of any account, or `timestamp::min()`.
  std::optional<timestamp> archived_before;
};

}  // namespace bursar::economy
