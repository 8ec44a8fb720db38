#pragma once

#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// Records up to `most` releases, in the order in which the holds lapsed.
void release_lapsed_holds(const std::string& account, std::size_t most, const situation&);

}  // namespace bursar::economy
