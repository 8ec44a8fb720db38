// Offers that make money without end. Money is any asset that a price takes.
#pragma once

#include <functional>

#include "economy/catalog/catalog.hpp"

namespace bursar::economy {

using offer_list = std::vector<const decltype(catalog::offers)::value_type*>;
using asset_set = std::set<std::string, std::less<>>;

inline constexpr std::string_view too_many_to_check =
    "too many offers feed each other to check them for making money: give some a limit, or profitable = true";

/// Of those on sale, names each that does so alone, each pair, and each longer circle of offers that cost one
/// asset. A draw counts as its least prize. It passes over those that are limited or `profitable`, or that
/// draw from a box.
std::vector<std::string> find_profits(const offer_list& on_sale, const catalog&);

struct profitable_circle {
  offer_list offers;
  std::string money;
};

/// Tells of offers that are on sale together, and that turn some asset into more of itself, or into as much
/// and other `money`. Each of `offers` costs one asset or pool, or nothing. False if there were too many to
/// search.
bool find_circles(const offer_list& offers, const catalog&, const asset_set& money,
                  const std::function<void(const profitable_circle&)>& tell);

}  // namespace bursar::economy
