// What an entry changes beside balances. The names here are stored, so they never change.
#pragma once

#include <array>
#include <variant>

#include "economy/log/account.hpp"
#include "economy/log/holds.hpp"
#include "economy/log/items.hpp"

namespace bursar::economy {

/// Puts one of the account's marks or, with no value, deletes it.
struct mark_record {
  mark_id id;
  std::optional<mark> value{};
  bool operator==(const mark_record&) const = default;
};

/// Establishes a fact that can be established only once, across all accounts.
struct claim_record {
  std::string name;
  bool operator==(const claim_record&) const = default;
};

/// Counts units against an offer's stock.
struct sale_record {
  /// Or one period of it: see economy/catalog/stock.hpp.
  std::string offer;
  amount units = 0;
  bool operator==(const sale_record&) const = default;
};

/// The lots that the entry gave and took, for a refund or the end of a hold. No table follows from it.
struct lot_record {
  std::string asset;
  lot_list given{};
  lot_list taken{};
  /// Units that it took and gave anew, which its ledger line doesn't show.
  amount renewed = 0;
  bool operator==(const lot_record&) const = default;
};

using record = std::variant<mark_record, claim_record, sale_record, item_record, hold_record, hold_end_record,
                            lot_record>;

/// By `record::index`.
inline constexpr auto record_names =
    std::to_array<std::string_view>({"mark", "claim", "sale", "item", "hold", "hold_end", "lots"});
static_assert(record_names.size() == std::variant_size_v<record>);

inline mark_id frozen_mark() {
  return {"frozen", ""};
}

inline mark_id limit_mark(const std::string& offer) {
  return {"limit", offer};
}

/// Of a limit that offers share.
inline mark_id counter_mark(const std::string& counter) {
  return {"counter", counter};
}

/// Its `count` is how often the account has drawn from the table. Nothing ever lowers it. For its `pity`, see
/// economy/draws/counts.hpp.
inline mark_id draws_mark(const std::string& table) {
  return {"draws", table};
}

inline mark_id periodic_mark(const std::string& reward) {
  return {"reward", reward};
}

/// Its `count` is what the open holds have of the asset.
inline mark_id on_hold_mark(const std::string& asset) {
  return {"on_hold", asset};
}

/// Its `at` is the time up to which the asset has regenerated.
inline mark_id regen_mark(const std::string& asset) {
  return {"regen", asset};
}

/// Its `lots` are those of the balance.
inline mark_id lots_mark(const std::string& asset) {
  return {"lots", asset};
}

/// Its `until` is when the first of the open holds lapses.
inline mark_id due_mark() {
  return {"due", ""};
}

/// Only time has written from the version in its `count` to its `version`.
inline mark_id time_mark() {
  return {"time", ""};
}

inline std::string source_claim(const std::string& source) {
  return "source:" + source;
}

inline std::string refund_claim(const std::string& transaction, const std::string& account) {
  return "refund:" + transaction + ":" + account;
}

}  // namespace bursar::economy
