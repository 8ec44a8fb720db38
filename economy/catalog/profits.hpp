// Offers that make money without end. Money is any asset that a price takes.
#pragma once

#include "economy/catalog/catalog.hpp"

namespace bursar::economy {

using offer_list = std::vector<const decltype(catalog::offers)::value_type*>;
using asset_set = std::set<std::string, std::less<>>;

/// Of those on sale, names each that does so alone, each pair, and each longer circle of offers that cost one
/// asset. A draw counts as its least prize. It passes over those that are limited, or `profitable`.
std::vector<std::string> find_profits(const offer_list& on_sale, const catalog&);

}  // namespace bursar::economy
