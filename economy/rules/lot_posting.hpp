#pragma once

#include "economy/log/turnover.hpp"
#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// The part of a `posting` that follows the lots of one asset that lapses.
class lot_posting {
 public:
  lot_posting(const account_view&, const std::string& asset, const situation&);

  /// The soonest to lapse leave first, or the last if the asset `extends`. Units in no lot leave after those.
  lot_list take(amount units);

  /// First those that an earlier entry gave. `balance` is the account's.
  lot_list take_back(amount units, const parcel& given, amount balance);

  /// Units that leave for a debt, which no refund gives back. None of them has lapsed.
  void repay(amount units);

  /// Units that left a hold for good, which a refund gives back.
  void note_taken(const lot_list& lots) { add_lots(taken_, lots); }

  /// Of the `balance`, returns how many had lapsed. It is all that an entry may do to them.
  amount drop_lapsed(amount balance);

  /// The lots of the next so many of the units that were taken.
  lot_list hand_over(amount units);

  void gain(amount units);

  /// Units that have their times already.
  void receive(const lot_list&);

  /// The same, and their periods stay where they are.
  void add(const lot_list&);

  /// `change` is that of the ledger line, with what was repaid.
  void close(amount change, std::vector<record>&) &&;

 private:
  lot_list take_next(amount units);
  /// The last periods of this length. The others then close up.
  lot_list take_periods(amount units, std::chrono::seconds length);
  /// When the next unit of an asset that `extends` would begin.
  [[nodiscard]] timestamp end_of_last() const;

  std::string asset_;
  const situation& s_;
  const asset_terms& terms_;
  lot_list before_;
  lot_list lots_;
  lot_list taken_;
  lot_list given_;
  amount lost_ = 0;
  amount handed_over_ = 0;
};

}  // namespace bursar::economy
