#pragma once

#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// Records an `expire`, if anything that the account holds has lapsed.
void expire_lapsed(const std::string& account, const situation&);

/// What will lapse, once that has been done.
std::map<std::string, std::vector<expiry>> expiries_in(const account_view&, const situation&);

/// Takes the lapsed ones out of the lots of so many units, and returns how many of the units have lapsed.
amount count_lapsed(const std::string& asset, amount units, lot_list&, const situation&);

}  // namespace bursar::economy
