// What a merge and a closing export share.
#pragma once

#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// `has_holds` if the request's account has an open one, once those that have lapsed are released.
std::optional<refusal> check_no_holds(const situation&);

/// The first of its items, and as many as one entry takes. It notes an obstacle if some are missing.
std::vector<item_record> first_items(const situation&);

}  // namespace bursar::economy
