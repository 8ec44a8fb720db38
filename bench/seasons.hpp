// Draws, stamina and the shop's pages.
#pragma once

#include "bench/figures.hpp"
#include "bench/measure.hpp"

namespace bursar::bench {

/// Adds the offer `ten_pull` to the shop.
std::string_view banner_catalog();

/// Ten-pulls and stamina spends, against plain purchases.
void run_seasons(const testbed&, figures&);

/// A page of a large shop, against that of a small one.
void run_shop_pages(const testbed&, figures&);

/// An engine beside ten times the accounts, all with stamina that is filling and a coupon that will lapse.
void run_idle_accounts(const testbed&, figures&);

}  // namespace bursar::bench
