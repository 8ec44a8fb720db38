// The order in which a price is drawn, from a wallet or from a hold.
#pragma once

#include <optional>
#include <string>

#include "economy/catalog/catalog.hpp"

namespace bursar::economy {

/// The asset or pool of a price that there isn't enough of.
struct shortage {
  std::string name;
  amount needed;
  amount found;
};

/// Draws `quantity` of a price: the counted assets that it names, then its pools, each in its own order. It
/// stops at the first shortage. `draw(asset, wanted, name)` takes as many as it can for the part of the price
/// with that name, and returns their number.
std::optional<shortage> draw_price(const amounts& price, amount quantity, const catalog& terms,
                                   const auto& draw) {
  for (const auto& [name, unit] : price) {
    if (terms.pools.contains(name) || terms.is_unique(name)) continue;
    const auto needed = unit * quantity;
    if (const auto drawn = draw(name, needed, name); drawn < needed) return shortage{name, needed, drawn};
  }
  for (const auto& [name, unit] : price) {
    const auto* pool = find(terms.pools, name);
    if (pool == nullptr) continue;
    const auto needed = unit * quantity;
    amount drawn = 0;
    for (const auto& asset : *pool) drawn += draw(asset, needed - drawn, name);
    if (drawn < needed) return shortage{name, needed, drawn};
  }
  return std::nullopt;
}

}  // namespace bursar::economy
