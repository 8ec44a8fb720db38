// How far each part of a receipt must change for the whole to agree with a notice.
#pragma once

#include "economy/rules/receipts/parts.hpp"

namespace bursar::economy {

struct part_change {
  const receipt_part* part;
  /// How many more stand undone, without zeros. What returns is negative.
  amounts units{};
  amount money = 0;
  /// As `remarks::units_left`.
  amount units_left = 0;
};

/// Of the parts that change. Each asset is summed over all of them, so a refund of one product of a cart
/// counts towards the cart's total. Only a reversal returns what `by_refunds` counts.
std::vector<part_change> changes_to_reach(fraction, const receipt_parts&, const catalog&);

}  // namespace bursar::economy
