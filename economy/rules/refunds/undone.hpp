// What the refunds and the chargebacks of a grant or a reward add up to.
#pragma once

#include "economy/log/turnover.hpp"
#include "economy/rules/refunds/earlier.hpp"

namespace bursar::economy {

/// Of one asset.
struct goods_undone {
  /// What left the account. Of a paid asset these are its lots, and of a unique one its items, in order.
  amount taken = 0;
  paid_lots paid{};
  std::vector<item_record> items{};
  amount owed = 0;
  /// These had lapsed, so nothing takes them again or returns them.
  amount lapsed = 0;
  /// How many of those taken or owed the store may not know of. See `sum_up`.
  amount by_refunds = 0;
  /// The times of the units that have returned, and stand.
  lot_list renewed{};

  [[nodiscard]] amount units() const { return taken + owed + lapsed; }
  /// The next so many to take back of the `whole` that was given.
  [[nodiscard]] parcel next_of(const parcel& whole, amount count) const;
  /// Takes out so many to be returned: first those owed, then the last taken.
  goods_undone split_off(amount units);
};

struct undone_so_far {
  std::map<std::string, goods_undone> goods{};
  /// Of its payment.
  amount money = 0;
  amount money_by_refunds = 0;
  /// What has left its lot with no units.
  amount money_alone = 0;

  [[nodiscard]] amount units_of(const std::string& asset) const;
};

/// A refund with `debt` is a chargeback made by hand, so a notice that is later knows of it. Other refunds
/// count as `by_refunds`. The lots have their slots in `home`.
undone_so_far sum_up(const earlier_refunds&, const entry& original, timestamp noticed,
                     const std::string& home, const situation&);

/// What `sum_up` starts from once the receipt has been imported.
portable::refunded to_portable(const undone_so_far&);

/// The part of a transaction's payment that is for `count` of its units, after which `left` stand.
amount money_for_units(const request& original, amount count, amount left);

}  // namespace bursar::economy
