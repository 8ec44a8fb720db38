#pragma once

#include <absl/numeric/int128.h>

#include <bursar/request.hpp>

namespace bursar::economy {

/// `part` over `whole` of the `total`, rounded down. The product can't overflow.
inline amount proportion(amount total, amount part, amount whole) {
  return static_cast<amount>(absl::int128{total} * part / whole);
}

/// The part of a `price` that is for `count` of its `quantity` units, after which `left` stand. The parts of
/// all the units add up to the price.
inline amount price_of_units(amount price, amount quantity, amount count, amount left) {
  return proportion(price, left + count, quantity) - proportion(price, left, quantity);
}

}  // namespace bursar::economy
