// How likely each entry of a table is.
#pragma once

#include <array>

#include "economy/catalog/catalog.hpp"

namespace bursar::economy {

inline constexpr std::size_t max_pity_rules = 2;

/// A number for each of a table's pity rules, in their order, and 0 for one that it lacks.
using by_rule = std::array<amount, max_pity_rules>;

/// Each rule's share of the table's total weight, given their counts.
by_rule pity_weights(const table_terms&, by_rule counts);

/// Of the entries that have no rule.
amount plain_weight(const table_terms&);

/// By entry, from 0 to 1.
using chances = std::map<std::string, double>;

/// By the weights alone.
chances base_chances(const table_terms&);

chances next_chances(const table_terms&, by_rule counts);

/// Why `long_run_chances` would take too long.
fault long_run_fault(const table_terms&);

/// Each entry's share of endless draws from this table alone. It is exact, but for the rounding of doubles.
chances long_run_chances(const table_terms&);

}  // namespace bursar::economy
