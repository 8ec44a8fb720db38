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
  /// Or one period of it, what is restored to either, or a tally: see economy/catalog/stock.hpp.
  std::string offer;
  amount units = 0;
  /// For a tally: what it may reach. It is for the commit, and isn't stored.
  amount bound = 0;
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

/// What the account came to owe of an asset, and what it repaid. Its ledger line shows neither.
struct debt_record {
  std::string asset;
  amount owed = 0;
  amount repaid = 0;
  bool operator==(const debt_record&) const = default;
};

/// What one pool of a price drew from one of its assets.
struct pool_part {
  std::string asset;
  amount units = 0;
  bool operator==(const pool_part&) const = default;
};

/// A pool that several units of a purchase drew from several assets, for a refund of some of them. No table
/// follows from it.
struct pool_record {
  /// As they were drawn.
  std::vector<pool_part> parts{};
  bool operator==(const pool_record&) const = default;
};

/// The units of a refund's original that had lapsed unused, by their times. No other refund can count them.
/// No table follows from it.
struct write_off_record {
  std::string asset;
  lot_list lots{};
  bool operator==(const write_off_record&) const = default;
};

using record = std::variant<mark_record, claim_record, sale_record, item_record, hold_record, hold_end_record,
                            lot_record, paid_record, debt_record, pool_record, write_off_record>;

/// By `record::index`.
inline constexpr auto record_names = std::to_array<std::string_view>(
    {"mark", "claim", "sale", "item", "hold", "hold_end", "lots", "paid", "debt", "pool", "write_off"});
static_assert(record_names.size() == std::variant_size_v<record>);

/// What a freeze bars. Each bars more than the one before. In schema 1, an unfreeze left the mark with
/// `none`.
enum class freeze_reach : amount { none, outgoings, all };

/// Its `count` is a `freeze_reach`.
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

/// Its `count` is the units in the balance's rows of `paid_lots`, and its `oldest` a copy of the first few.
/// So most writes read none of those rows.
inline mark_id paid_mark(const std::string& asset) {
  return {"paid", asset};
}

/// Its `count` is what the account owes of the asset.
inline mark_id debt_mark(const std::string& asset) {
  return {"debt", asset};
}

/// Of the account's entries of schema 2, only those from the sequence in its `count` to its own may have been
/// refunded. A batch's own entry may have been all the same.
inline mark_id refunds_mark() {
  return {"refunds", ""};
}

/// Its `count` is the id of the last plan that took some of the asset.
inline mark_id plan_mark(const std::string& asset) {
  return {"plan", asset};
}

/// Its `until` is when the first of the open holds lapses.
inline mark_id due_mark() {
  return {"due", ""};
}

/// Only time has written from the version in its `count` to its `version`.
inline mark_id time_mark() {
  return {"time", ""};
}

/// A link of a chain, from 1. The first has the name that schema 1 gave the only one.
inline std::string chain_claim(const std::string& kind, std::size_t link, const std::string& subject) {
  return kind + (link == 1 ? "" : std::to_string(link)) + ":" + subject;
}

/// An odd link takes the source, and an even one frees it.
inline std::string source_claim(const std::string& source, std::size_t link = 1) {
  return chain_claim("source", link, source);
}

/// Each link undoes some of the transaction's units, and the last the rest. After that, or in its place, each
/// plan that takes back what the transaction gave adds a link.
inline std::string refund_claim(const std::string& transaction, const std::string& account,
                                std::size_t link = 1) {
  return chain_claim("refund", link, transaction + ":" + account);
}

}  // namespace bursar::economy
