#pragma once

#include <functional>

#include "economy/catalog/profits.hpp"

namespace bursar::economy {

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
