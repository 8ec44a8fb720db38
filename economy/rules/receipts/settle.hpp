#pragma once

#include "economy/rules/receipts/share.hpp"

namespace bursar::economy {

/// Takes back or returns the goods and the money of one part of a receipt, in its own account. What is
/// missing is owed. What returns was paid for, so it passes every cap.
outcome settle_part(const part_change&, effects made, const situation&);

}  // namespace bursar::economy
