#pragma once

#include "economy/catalog/catalog.hpp"

namespace bursar::economy {

/// What is allowed in a catalog, but is seldom meant: an overflow without a cap, offers that nobody can buy,
/// and one or two unlimited offers that together make money. Money is any asset that a price takes. It names
/// up to 20, and counts the rest.
std::vector<std::string> warnings_about(const catalog&);

}  // namespace bursar::economy
