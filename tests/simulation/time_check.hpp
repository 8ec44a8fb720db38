#pragma once

#include "economy/log/entry.hpp"

namespace bursar::test {

/// The workload's stamina, coupons and pity, in entries that are in the order of their accounts and places.
void check_time_and_pity(const std::vector<economy::entry>&);

/// A read may show more stamina than is stored, and fewer coupons. It takes both out of the two.
void check_timed_balances(const result& read, amounts& shown, amounts& stored);

}  // namespace bursar::test
