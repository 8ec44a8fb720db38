// An offer's sales are counted under its id. Those of a stock that refills are also counted for each period,
// under the id, a `#` and the period's name. Every sale locks the first count, which exists from publication.
#pragma once

#include "economy/catalog/catalog.hpp"

namespace bursar::economy {

/// The count that an offer's stock is held against at some time.
struct stock_period {
  std::string key;
  std::optional<timestamp> ends{};
};

stock_period stock_period_of(const std::string& id, const offer_terms&, const calendar&, timestamp now);

/// Such a count exists only from its first sale.
bool is_period_count(std::string_view key);

/// What the count with this key may reach. Its offer has a stock.
amount most_sold(const std::string& key, const catalog&);

}  // namespace bursar::economy
