// A ceiling bounds what is made of an asset for one account, in a request and in a period.
#pragma once

#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// Counts what a write makes, or refuses it. One that draws is judged by the most that it could make, so that
/// no answer shows a roll.
std::optional<refusal> count_towards_ceilings(effects&, const situation&);

/// The same refusal for a write whose rule has stopped at one of a later rank.
std::optional<refusal> foresee_ceilings(const situation&);

}  // namespace bursar::economy
