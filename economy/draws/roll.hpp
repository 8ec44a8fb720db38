#pragma once

#include "economy/catalog/catalog.hpp"
#include "economy/draws/counts.hpp"

namespace bursar::economy {

/// An account's next draws, for a rule and for the audit alike: `quantity` times so many from each table, one
/// table after another.
std::vector<draw> roll(const amounts& draws, amount quantity, const catalog&, const std::string& secret,
                       const std::string& account, draw_counts&);

}  // namespace bursar::economy
