// A bag's use follows from the balances, so nothing is stored for it, and no op can part an item from its
// slot.
#pragma once

#include "economy/rules/posting.hpp"

namespace bursar::economy {

/// It takes no longer for an account that has many assets.
bag_use use_of_bag(const std::string& bag, const account_view&, const catalog&);

/// `bag_full` if the changes, with the most that the draws could give, would put a bag over its slots, or
/// further over. Corrections, plans, `force` and uncapped accounts pass.
std::optional<refusal> check_bags(const posting&, const draw_plan&, const situation&);

}  // namespace bursar::economy
