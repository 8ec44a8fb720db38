// The units of a paid asset, and the real money that they cost.
#pragma once

#include <vector>

#include <bursar/result.hpp>

#include "economy/log/position.hpp"

namespace bursar::economy {

/// Orders an account's lots by when they came to it.
using lot_slot = std::int64_t;

/// Of what was held before the asset was paid. It has no money and no row, and is the oldest.
inline constexpr lot_slot loose_slot = 0;

/// For a part that is to become the account's newest lot. Nothing stores it.
inline constexpr lot_slot new_slot = -1;

/// More than the lots of one asset that can come to an account in one entry.
inline constexpr lot_slot lot_slots_in_an_entry = 65'536;

/// A lot, or a part of one.
struct paid_lot {
  lot_slot slot = loose_slot;
  amount units = 0;
  amount money = 0;
  /// Both are empty for what had no payment.
  std::string currency{};
  std::string store{};
  bool operator==(const paid_lot&) const = default;
};

using paid_lots = std::vector<paid_lot>;

/// Only an edit of the database makes one that isn't.
inline bool is_in_range(const paid_lot& lot) {
  return lot.slot >= 0 && lot.units >= 0 && lot.units <= max_amount && lot.money >= 0 &&
         lot.money <= (lot.units == 0 ? 0 : max_amount);
}

/// Takes so many of its units, with their share of its money rounded down.
paid_lot split_off(paid_lot& from, amount units);

/// The same from the first lots, as many as there are.
paid_lots split_off(paid_lots& from, amount units);

/// The last so many units before the last `skipped`. Slices that cover a lot have all its money.
paid_lots slice_from_end(const paid_lots&, amount skipped, amount units);

amount units_in(const paid_lots&);

/// The column of the report that a change counts in. What stays in some account's lots is in none.
/// `migrated` is to or from another database.
enum class lot_flow { bought, spent, refunded, moved, migrated };

struct lot_change {
  lot_flow flow = lot_flow::moved;
  /// Negative for what leaves.
  amount units = 0;
  amount money = 0;
  /// The lot as it is left. That of `loose_slot` has no units.
  paid_lot left{};
  /// The entry that opened the hold which has the lot, or 0 for the balance.
  sequence_number hold = 0;
  /// For what another account gave: its slot there.
  lot_slot came_from = loose_slot;

  /// What came or left.
  [[nodiscard]] paid_lot part() const {
    return {left.slot, std::abs(units), std::abs(money), left.currency, left.store};
  }
  bool operator==(const lot_change&) const = default;
};

/// All that an entry does to the lots of one asset, in order.
struct paid_record {
  std::string asset;
  std::vector<lot_change> changes{};
  bool operator==(const paid_record&) const = default;
};

/// Names a row of `paid_lots`.
struct lot_key {
  std::string account;
  std::string asset;
  sequence_number hold = 0;
  lot_slot slot = loose_slot;
  auto operator<=>(const lot_key&) const = default;
};

}  // namespace bursar::economy
