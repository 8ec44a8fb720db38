// An offer's sales are counted under its id. Those of a stock that refills are also counted for each period,
// under the id, a `#` and the period's name. Every sale locks the first count, which exists from publication.
// No count ever falls: what refunds restore to one is counted beside it.
#pragma once

#include "economy/catalog/catalog.hpp"

namespace bursar::economy {

/// The count that an offer's stock is held against at some time.
struct stock_period {
  std::string key;
  std::optional<timestamp> ends{};
};

stock_period stock_period_of(const std::string& id, const offer_terms&, const calendar&, timestamp now);

/// Any other count exists only from when it first rises.
bool is_first_count(std::string_view key);

std::string restored_key(const std::string& key);

/// The count with this key, less what has been restored to it.
amount net_sold(const amounts& counts, const std::string& key);

/// What the `net_sold` with this key may reach. Unless it counts what is restored, its offer has a stock.
amount most_sold(const std::string& key, const catalog&);

}  // namespace bursar::economy
