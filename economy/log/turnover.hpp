// Which units an entry moved, for a refund or the end of a hold.
#pragma once

#include "economy/log/entry.hpp"

namespace bursar::economy {

/// Units of one asset, with the lots of those that lapse or were paid for.
struct parcel {
  amount units = 0;
  lot_list lots{};
  paid_lots paid{};
};

parcel take_first(parcel& from, amount units);

/// The last so many units before the last `skipped`.
parcel slice_from_end(const parcel&, amount skipped, amount units);

/// What an entry gave and took of one asset. Only an asset with lots has units in both. What repaid a debt
/// counts as given, and what a hold's end didn't return as taken.
struct turnover {
  parcel given{};
  parcel taken{};
};

/// By asset.
std::map<std::string, turnover> turnover_of(const entry&);

}  // namespace bursar::economy
