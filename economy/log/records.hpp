// What an entry changes beside balances. The names here are stored, so they never change.
#pragma once

#include <array>
#include <variant>

#include "economy/log/account.hpp"
#include "economy/log/holds.hpp"
#include "economy/log/items.hpp"
#include "economy/log/portable.hpp"

namespace bursar::economy {

/// Puts one of the account's marks or, with no value, deletes it.
struct mark_record {
  mark_id id;
  std::optional<mark> value{};
  bool operator==(const mark_record&) const = default;

  /// Null unless it puts a mark of this type.
  template <class Mark>
  [[nodiscard]] const Mark* puts() const {
    return value ? std::get_if<Mark>(&*value) : nullptr;
  }
};

template <class Mark>
mark_record put_mark(std::string name, Mark value) {
  return {id_of<Mark>(std::move(name)), std::move(value)};
}

template <class Mark>
mark_record delete_mark(std::string name = "") {
  return {id_of<Mark>(std::move(name))};
}

/// For a mark that only counts units of an asset. With none, the account has no such mark.
template <class Mark>
mark_record set_units(const std::string& asset, amount units, timestamp now) {
  return units > 0 ? put_mark(asset, Mark{units, now}) : delete_mark<Mark>(asset);
}

inline mark_record set_first_lapse(const char* of, std::optional<timestamp> due, timestamp now) {
  return due ? put_mark(of, marks::first_lapse{due, now}) : delete_mark<marks::first_lapse>(of);
}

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
  /// What it took over from another account or database or, if negative, left to one.
  amount moved = 0;

  /// To what the account owes.
  [[nodiscard]] amount change() const { return owed + moved - repaid; }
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

/// What a chargeback, or a refund that follows one, did to an entry of a receipt. No table follows from it.
struct receipt_record {
  /// That entry's transaction.
  std::string of;
  /// How much more of its payment stands refunded. A reversal makes it negative.
  amount money = 0;
  /// By asset: how many of the units that were taken back have returned, or would have but for their time.
  amounts returned{};
  /// By asset: missing units that nobody owes, since the asset has expired.
  amounts expired{};
  bool operator==(const receipt_record&) const = default;
};

/// The part of a merge's change to an account that the other side doesn't match, since it didn't fit: what
/// was destroyed, or made of that. No table follows from it.
struct overflow_record {
  amounts changes{};
  bool operator==(const overflow_record&) const = default;
};

/// The entry undoes one of this other account, which is closed. No table follows from it.
struct adopted_record {
  std::string account;
  bool operator==(const adopted_record&) const = default;
};

/// Keys that the account used before it was imported. They go to `archived_keys`.
struct keys_record {
  std::vector<portable::key> keys{};
  bool operator==(const keys_record&) const = default;
};

/// The entry stands for a reward or a grant that another system paid, and changes no balance. No table
/// follows from it.
struct carried_record {
  /// Without its `cart`, and with this database's ids.
  boxed<portable::receipt> receipt{};
  /// The entries of the same cart, just before and after it.
  std::int64_t before = 0;
  std::int64_t after = 0;
  /// One that this database had for the source already. The import sends it again.
  boxed<chargeback> early_notice{};
  bool operator==(const carried_record&) const = default;
};

using record = std::variant<mark_record, claim_record, sale_record, item_record, hold_record, hold_end_record,
                            lot_record, paid_record, debt_record, pool_record, write_off_record,
                            receipt_record, overflow_record, adopted_record, keys_record, carried_record>;

/// By `record::index`.
inline constexpr auto record_names = std::to_array<std::string_view>(
    {"mark", "claim", "sale", "item", "hold", "hold_end", "lots", "paid", "debt", "pool", "write_off",
     "receipt", "overflow", "adopted", "keys", "carried"});
static_assert(record_names.size() == std::variant_size_v<record>);

/// A link of a chain, from 1. The first has the name that schema 1 gave the only one.
inline std::string chain_claim(const std::string& kind, std::size_t link, const std::string& subject) {
  return kind + (link == 1 ? "" : std::to_string(link)) + ":" + subject;
}

/// See economy/rules/receipts/sources.hpp.
inline std::string source_claim(const std::string& source, std::size_t link = 1) {
  return chain_claim("source", link, source);
}

/// Each refund and each chargeback of the transaction adds a link. So does each plan that takes back what it
/// gave, and no refund follows that.
inline std::string refund_claim(const std::string& transaction, const std::string& account,
                                std::size_t link = 1) {
  return chain_claim("refund", link, transaction + ":" + account);
}

}  // namespace bursar::economy
