// Where the goods are that an entry gave and that its account no longer has in hand, unless they were used:
// on hold, or lapsed.
#pragma once

#include "economy/log/turnover.hpp"
#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// Releases the holds that would keep the entry's goods from a refund for good: an item is never owed, and a
/// unit that lapses on hold pays no debt. It moves the draft's entries, so `given` must be none of those.
void release_holds_of(const entry& given, const refund&, const situation&);

/// The units of one asset that have lapsed in an account since an entry, less those that refunds have written
/// off. The periods of a pass are never among them, since a pass is used by running.
class lapsed_units {
 public:
  lapsed_units(const entry& since, std::string asset, const situation&);

  /// Whether any of the parcel's units has had the time to lapse.
  static bool may_have(const parcel& given, const asset_terms&, timestamp now);

  /// Takes out of the parcel those of its units that are among them, and returns their lots.
  lot_list write_off(parcel& given);

 private:
  void add(const entry& expiry, timestamp after);

  std::string asset_;
  /// Once the whole asset has expired, all its units count as lapsing then.
  std::optional<timestamp> expired_;
  lot_list lots_;
};

}  // namespace bursar::economy
