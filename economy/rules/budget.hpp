#pragma once

#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// Counts what a write adds against its operator's budget for the calendar's day, if it has one and the op
/// can give at will. `invalid` if that is past the budget. Draws count as the most that they could give, so
/// that no answer shows a roll.
std::optional<result> charge_budget(effects&, const situation&);

}  // namespace bursar::economy
