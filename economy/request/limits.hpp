// The bounds on a request, and arithmetic that keeps within them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>

#include <bursar/request.hpp>

namespace bursar::economy {

inline constexpr std::size_t max_id_bytes = 64;
inline constexpr std::size_t max_key_bytes = 128;
inline constexpr std::size_t max_source_bytes = 1024;
inline constexpr std::size_t max_reason_bytes = 256;
inline constexpr std::size_t max_metadata_pairs = 16;
inline constexpr std::size_t max_metadata_bytes = 1024;
inline constexpr std::size_t max_moves = 16;
inline constexpr std::size_t max_steps = 128;
inline constexpr std::size_t max_batch_accounts = 64;
/// In one request, whose steps may each refund a batch.
inline constexpr std::ptrdiff_t max_refunds = 256;
inline constexpr std::int64_t max_page_limit = 500;
/// A result's page of entries ends with the one that takes it to this size.
inline constexpr std::size_t max_page_bytes = std::size_t{8} << 20U;

inline constexpr std::size_t max_currency_bytes = 16;
/// That one request takes from, with all its steps. So many still fit in a row, also that of a hold.
inline constexpr std::size_t max_lots_taken = 20'000;
/// The refunds of one transaction, or the claims and restores of one source. A request reads them all.
inline constexpr std::size_t max_chain_length = 1000;

inline constexpr std::size_t max_data_bytes = 4096;
// Each is for one request, with all its steps.
inline constexpr std::size_t max_items_named = 64;
inline constexpr amount max_items_made = 1000;
inline constexpr amount max_draws = 1000;
/// Steps such as refunds change items that they don't name. At 4 KiB each, so many still fit in a row.
inline constexpr amount max_item_changes = 1500;

/// That one account has taken in by merges, with those that they had. A request may read them all.
inline constexpr std::size_t max_merged_accounts = 256;

inline constexpr std::chrono::seconds max_duration = std::chrono::days{3650};

/// Between an engine's clock and its database's.
inline constexpr std::chrono::seconds max_clock_error{10};

/// In a request, a price, a grant or a pool. It also keeps any sum of amounts far from overflow.
inline constexpr std::size_t max_assets = 64;

/// Of a file or a catalog. The rest are only counted.
inline constexpr std::size_t max_faults_named = 50;

constexpr bool is_amount(amount value) {
  return value >= 1 && value <= max_amount;
}

constexpr bool is_duration(std::chrono::seconds length) {
  return length.count() >= 1 && length <= max_duration;
}

/// Empty if the product is past `max_amount`. Both factors are amounts.
constexpr std::optional<amount> checked_total(amount unit, amount quantity) {
  if (unit > max_amount / quantity) return std::nullopt;
  return unit * quantity;
}

/// The product of two numbers from 0, or `max_amount` if it is past that.
constexpr amount capped_product(amount unit, amount quantity) {
  return quantity == 0 ? 0 : checked_total(unit, quantity).value_or(max_amount);
}

inline void add_capped(amount& sum, amount more) {
  sum = std::min(sum + more, max_amount);
}

/// A price of 0 is no price.
inline amounts without_zeros(amounts price) {
  std::erase_if(price, [](const auto& part) { return part.second == 0; });
  return price;
}

/// Whether `quantity` of each amount is still an amount.
inline bool multiplies(const amounts& units, amount quantity) {
  for (const auto& [asset, unit] : units) {
    if (!checked_total(unit, quantity)) return false;
  }
  return true;
}

}  // namespace bursar::economy
