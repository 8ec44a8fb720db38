// Release 1.1 made no claim for a plain reward with a payment, so one receipt could pay several accounts. The
// upgrade gives each such source to one of the rows that were paid for it.
#pragma once

#include "metrics/log.hpp"
#include "persistence/store/store.hpp"

namespace bursar::persistence {

/// The claim that such a row holds, unless another row does. Empty for any other entry.
std::optional<std::string> old_receipt_claim(const economy::entry&);

/// Once no engine writes. It can be run again, also by several processes at once. Throws `store_error`.
void claim_old_receipts(store&, metrics::log&);

}  // namespace bursar::persistence
