// A plan takes back what some transactions gave, in many lines that run one by one. Nothing may be taken
// twice, whatever other plans and refunds run before them, after them or in between:
//
// - The first line to run adds a link to each of those transactions' chains of refunds, right after the last
//   that the plan had seen. So of plans and refunds that didn't see each other, one runs. No refund follows.
// - Each line adds to its plan's tally. The first line of a later plan fills that tally up, which succeeds
//   only if no line has run unseen, and lets none run afterwards.
// - Plans for different transactions may each take the same units for their own, once those have moved. So
//   such a line is refused if another plan has since taken that asset from its account, or after a refund
//   there, which may have undone the trade that brought them.
#pragma once

#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// By the plan's id, in decimal.
std::string plan_tally(std::string_view id);

/// Adds the records that make an `adjust` a line of its plan, or says why it can't be.
std::optional<outcome> join_plan(const adjust&, const plan_basis&, effects&, const situation&);

}  // namespace bursar::economy
