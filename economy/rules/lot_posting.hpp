#pragma once

#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// The most units of an asset that `extends` which an account can hold: a century's worth.
amount most_periods(const asset_terms&);

/// The part of a `posting` that follows one asset's lots.
class lot_posting {
 public:
  lot_posting(const account_view&, const std::string& asset, const situation&);

  /// The soonest to lapse leave first, or the last if the asset `extends`. Units in no lot leave after those.
  void take(amount units);

  /// First those that an earlier entry gave. The account holds `held`.
  void take_back(amount units, const turnover& original, amount held);

  /// Of the `held`, returns how many had lapsed.
  amount drop_lapsed(amount held);

  /// The lots of the next so many of the units that were taken.
  lot_list hand_over(amount units);

  void gain(amount units);

  /// Units that have their times already.
  void receive(const lot_list&);

  /// `change` is that of the ledger line.
  void close(amount change, std::vector<record>&) &&;

 private:
  void add(const lot_list&);
  /// The last periods of this length. The others then close up.
  lot_list take_periods(amount units, std::chrono::seconds length);
  /// When the next unit of an asset that `extends` would begin.
  [[nodiscard]] timestamp end_of_last() const;

  std::string asset_;
  const situation& s_;
  const asset_terms& terms_;
  lot_list before_;
  lot_list held_;
  lot_list taken_;
  lot_list given_;
  amount lost_ = 0;
  amount handed_over_ = 0;
};

}  // namespace bursar::economy
