// An offer's sales are counted under its first id. Those of a stock that refills are also counted for each
// period, under that id, a `#` and the period's name. Every sale locks the first count, which exists from
// publication. No count ever falls: what refunds restore to one is counted beside it.
//
// A tally is a count in the same table that belongs to no offer, such as what a token has given today. Its
// key starts with a `#`, and each addition brings its own bound.
#pragma once

#include "economy/catalog/catalog.hpp"

namespace bursar::economy {

/// The count that an offer's stock is held against at some time.
struct stock_period {
  std::string key;
  std::optional<timestamp> ends{};
};

/// By the calendar alone.
stock_period stock_period_of(const std::string& first_id, const offer_terms&, const calendar&, timestamp now);

/// Any other count exists only from when it first rises.
bool is_first_count(std::string_view key);

inline constexpr char tally_prefix = '#';

inline bool is_tally(std::string_view key) {
  return key.starts_with(tally_prefix);
}

std::string restored_key(const std::string& key);

/// The count with this key, less what has been restored to it.
amount net_sold(const amounts& counts, const std::string& key);

/// What the `net_sold` with this key may reach. It is no tally. Unless it counts what is restored, its offer
/// has a stock.
amount most_sold(const std::string& key, const catalog&);

}  // namespace bursar::economy
