// What a table may give, whatever is rolled.
#pragma once

#include <functional>

#include "economy/catalog/catalog.hpp"

namespace bursar::economy {

/// Of each asset, the most that `quantity` times these draws could give. An asset that `may_overflow` also
/// counts as all that it would convert into.
amounts most_drawn(const amounts& draws, amount quantity, const catalog&,
                   const std::function<bool(const std::string& asset)>& may_overflow);

/// Of each asset, what one draw gives for certain.
amounts least_drawn(const std::string& table, const catalog&);

/// A prize that can't be given.
struct excess_prize {
  std::string asset;
  amount most = 0;
};

/// The first asset of which the draws could give more than there is `room` for, and which has no `overflow`.
std::optional<excess_prize> find_excess(const amounts& draws, amount quantity, const catalog&,
                                        const std::function<amount(const std::string& asset)>& room);

}  // namespace bursar::economy
