#pragma once

#include "bench/figures.hpp"
#include "bench/measure.hpp"

namespace bursar::bench {

/// Purchases with a paid currency, and receipts, against plain purchases.
void run_paid_purchases(const testbed&, figures&);

/// Spends of an account with 10,000 lots, against those of one with a single lot.
void run_many_lots(const testbed&, figures&);

/// `report refunds`, over rows that have none.
void run_reports(const testbed&, figures&);

}  // namespace bursar::bench
