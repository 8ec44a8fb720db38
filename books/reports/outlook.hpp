// What the console's Economy page shows, from the totals alone. Each call throws `error`.
#pragma once

#include "books/reports/supply.hpp"
#include "economy/totals/surges.hpp"

namespace bursar::books {

/// No call takes more totals into memory.
inline constexpr std::size_t max_outlook_totals = 200'000;

struct asset_outlook {
  struct surge : economy::surge {
    economy::recipients largest;
  };

  /// As the period began.
  economy::wide_amount opening = 0;
  /// Its days' totals, in order.
  std::vector<std::pair<economy::total_key, economy::total>> days;
  std::vector<surge> surges;
};

/// By asset. An empty `asset` means all that have ever changed.
std::map<std::string, asset_outlook> supply_outlook(const totals_reader&, day_range,
                                                    const std::string& asset);

std::vector<std::pair<economy::total_key, economy::total>> supply_by_hour(const totals_reader&, day_range,
                                                                          const std::string& asset);

/// One account's refusals at one asset's ceiling.
struct ceiling_hit {
  std::string account;
  std::string asset;
  std::int64_t refusals = 0;
  /// What they would have made.
  economy::wide_amount units = 0;
  /// The hour of the last.
  timestamp from{};
  timestamp until{};
};

/// Up to `count` of them, latest first. On a day with thousands, they may be from its earlier hours.
std::vector<ceiling_hit> ceiling_hits(const totals_reader&, day_range, const std::string& asset,
                                      std::size_t count);

struct store_money {
  std::int64_t payments = 0;
  economy::wide_amount paid = 0;
  // Of lots.
  economy::wide_amount spent = 0;
  economy::wide_amount refunded = 0;
  /// At the period's end.
  economy::wide_amount unspent = 0;
  bool operator==(const store_money&) const = default;
};

/// By store and currency.
std::map<std::pair<std::string, std::string>, store_money> money_by_store(const totals_reader&, day_range);

}  // namespace bursar::books
