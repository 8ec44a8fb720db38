// What some of a purchase's or a reward's units gave and took. The last units are undone first.
#pragma once

#include "economy/log/turnover.hpp"
#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// Of a transaction's `whole` units, `count` of those that stand after the last `undone`.
struct unit_span {
  amount whole = 1;
  amount undone = 0;
  amount count = 1;

  [[nodiscard]] amount left() const { return whole - undone - count; }
};

/// For an entry that is `in_todays_assets`. By asset, with the counts of items. Empty if that can't be told
/// from the entry.
std::optional<std::map<std::string, turnover>> share_of(const entry&, unit_span, const situation&);

}  // namespace bursar::economy
