#pragma once

#include "economy/rules/refunds/share.hpp"

namespace bursar::economy {

/// Adds the records that let those units be sold again, or a source be claimed again once none is left.
std::optional<refusal> restore(const entry& original, unit_span, std::vector<record>&, const situation&);

}  // namespace bursar::economy
