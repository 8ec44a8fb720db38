// An account's state in a form that depends on no database: a line of `bursar export`. The names in `fields`
// are documented and stored, so they never change. A type with a `short_field` may be given as just that
// field's value.
#pragma once

#include "economy/log/marks.hpp"
#include "economy/request/fields.hpp"

namespace bursar::economy::portable {

template <class V, class T>
requires requires(V& v, T& x) {
  std::remove_const_t<T>::fields(v, x);
}
void describe(V& v, T& x) {
  std::remove_const_t<T>::fields(v, x);
}

struct expiry {
  amount units = 0;
  /// Empty for units that never lapse.
  std::optional<timestamp> at{};
  /// Each unit lapses so long after the one before.
  std::optional<std::chrono::seconds> every{};
  bool operator==(const expiry&) const = default;
  static void fields(auto& v, auto& x) {
    v.required("amount", x.units);
    optional_spelt_out(v, "at", x.at);
    optional_spelt_out(v, "every", x.every);
  }
};

struct lot {
  /// Orders the lots, and ties a receipt to its own. It becomes the slot. 0 for none.
  lot_slot id = 0;
  std::string asset{};
  amount units = 0;
  amount money = 0;
  std::string currency{};
  std::string store{};
  bool operator==(const lot&) const = default;
  static void fields(auto& v, auto& x) {
    v.optional("id", x.id);
    required_id(v, "asset", x.asset);
    v.required("units", x.units);
    v.optional("currency", x.currency);
    smallest_units<std::remove_reference_t<decltype((x.money))>> money{x.money, x.currency};
    v.optional("money", money, !x.currency.empty());
    optional_id(v, "store", x.store);
  }
};

struct item {
  bursar::item is{};
  bool operator==(const item&) const = default;
  static void fields(auto& v, auto& x) {
    optional_id(v, "id", x.is.id);
    required_id(v, "asset", x.is.asset);
    v.optional("revision", x.is.revision, true);
    v.optional("data", x.is.data, true);
    v.optional("bound", x.is.bound, true);
    optional_spelt_out(v, "until", x.is.until);
  }
};

/// What an account or a hold has, or what a receipt gave.
struct goods {
  /// With the counts of the items.
  amounts assets{};
  std::map<std::string, std::vector<expiry>> expiring{};
  std::vector<lot> lots{};
  std::vector<item> items{};
  bool operator==(const goods&) const = default;
  /// Its owner names `assets`.
  static void fields(auto& v, auto& x) {
    v.optional("expiring", x.expiring);
    v.optional("lots", x.lots);
    v.optional("items", x.items);
  }
};

struct hold {
  std::string transaction{};
  portable::goods goods{};
  std::string to{};
  std::optional<timestamp> until{};
  std::string reason{};
  std::map<std::string, std::string> metadata{};
  static void fields(auto& v, auto& x) {
    optional_id(v, "transaction", x.transaction);
    v.optional("assets", x.goods.assets, true);
    goods::fields(v, x.goods);
    optional_account(v, "to", x.to);
    optional_spelt_out(v, "until", x.until);
    v.optional("reason", x.reason);
    v.optional("metadata", x.metadata);
  }
};

/// A `chargeback` without its source.
struct notice {
  chargeback said{};
  bool operator==(const notice&) const = default;
  static void fields(auto& v, auto& x) {
    optional_spelt_out(v, "at", x.said.at);
    optional_money(v, "money", x.said.money);
    optional_count(v, "quantity", x.said.quantity);
  }
};

/// What stands undone of a receipt. See `undone_so_far`.
struct refunded {
  amount money = 0;
  /// Its lots and its items are those that were taken.
  goods taken{};
  amounts owed{};
  amounts lapsed{};
  /// How much of that no store has asked for.
  amounts by_refunds{};
  amount money_by_refunds = 0;
  amount money_alone = 0;
  std::optional<amount> units_left{};
  bool by_plan = false;
  bool operator==(const refunded&) const = default;
  static void fields(auto& v, auto& x) {
    v.optional("money", x.money);
    v.optional("taken", x.taken.assets);
    v.optional("lots", x.taken.lots);
    v.optional("items", x.taken.items);
    v.optional("owed", x.owed);
    v.optional("lapsed", x.lapsed);
    v.optional("by_refunds", x.by_refunds);
    v.optional("money_by_refunds", x.money_by_refunds);
    v.optional("money_alone", x.money_alone);
    v.optional("quantity_left", x.units_left);
    v.optional("by_plan", x.by_plan);
  }
};

/// A claim of a store's receipt, or a gift in the same cart.
struct receipt {
  std::string source{};
  std::string reward{};
  amount quantity = 1;
  std::optional<bursar::payment> payment{};
  portable::goods goods{};
  std::optional<portable::notice> notice{};
  std::optional<portable::refunded> refunded{};
  /// See `receipt_part`.
  bool is_regrant = false;
  /// The cart's later steps. They have no `cart` of their own.
  std::vector<receipt> cart BURSAR_STARTS_EMPTY;
  /// By asset: for how long it rented its items.
  amounts rental_seconds{};
  bool operator==(const receipt&) const = default;
  static void fields(auto& v, auto& x) {
    optional_id(v, "source", x.source);
    optional_id(v, "reward", x.reward);
    v.optional("quantity", x.quantity, x.quantity != 1);
    v.optional("payment", x.payment);
    v.required("goods", x.goods.assets);
    goods::fields(v, x.goods);
    v.optional("notice", x.notice);
    v.optional("refunded", x.refunded);
    v.optional("regrant", x.is_regrant);
    v.optional("cart", x.cart);
    v.optional("rental_seconds", x.rental_seconds);
  }
};

/// A key, or a reward with its source, that has been used.
struct key {
  static constexpr std::string_view short_field = "key";
  std::string text{};
  std::string reward{};
  std::string source{};
  /// The request's `fingerprint` in hex. Without it, any request repeats the first.
  std::string digest{};
  /// Of a refusal.
  error_code error = error_code::none;
  bool operator==(const key&) const = default;
  static void fields(auto& v, auto& x) {
    optional_id(v, "key", x.text);
    optional_id(v, "reward", x.reward);
    optional_id(v, "source", x.source);
    v.optional("digest", x.digest);
    v.optional("error", x.error);
  }
};

/// See `marks::limit`.
struct limit {
  static constexpr std::string_view short_field = "bought";
  amount bought = 0;
  /// Empty for the time of the import.
  std::optional<timestamp> at{};
  std::optional<timestamp> since{};
  std::optional<timestamp> until{};
  std::optional<period_counts> counts{};
  static void fields(auto& v, auto& x) {
    v.required("bought", x.bought);
    optional_spelt_out(v, "at", x.at);
    optional_spelt_out(v, "since", x.since);
    optional_spelt_out(v, "until", x.until);
    v.optional("counts", x.counts);
  }
};

/// When a periodic reward was claimed, or how far an asset has regenerated.
struct moment {
  static constexpr std::string_view short_field = "at";
  /// So a null leaves it out of its map.
  static constexpr bool null_is_never = true;
  /// Empty for the time of the import.
  std::optional<timestamp> at{};
  static void fields(auto& v, auto& x) { optional_spelt_out(v, "at", x.at); }
};

/// See `marks::made`.
struct made {
  amount units = 0;
  std::optional<timestamp> since{};
  static void fields(auto& v, auto& x) {
    v.required("made", x.units);
    optional_spelt_out(v, "since", x.since);
  }
};

/// What keeps an account from having something again.
struct counts {
  /// By offer, and by shared counter.
  std::map<std::string, limit> limits{};
  std::map<std::string, limit> counters{};
  std::map<std::string, moment> claims{};
  amounts pity{};
  /// By box, and then by entry: what has been drawn.
  std::map<std::string, amounts> boxes{};
  std::vector<key> keys{};
  static void fields(auto& v, auto& x) {
    v.optional("limits", x.limits);
    v.optional("counters", x.counters);
    v.optional("claims", x.claims);
    v.optional("pity", x.pity);
    v.optional("boxes", x.boxes);
    v.optional("keys", x.keys);
  }
};

struct account {
  std::string id{};
  bool is_closed = false;
  std::string into{};
  /// The transaction of a closing export. A database takes in each only once.
  std::string move_out{};
  bool is_frozen = false;
  bool is_frozen_for_all = false;
  portable::goods goods{};
  amounts debts{};
  /// See `marks::repayments`.
  std::vector<lot> repaid{};
  std::map<std::string, moment> regen{};
  portable::counts counts{};
  /// Those of what the catalog no longer has, and may have again. An import takes any name here.
  std::optional<portable::counts> retired{};
  std::map<std::string, made> ceilings{};
  std::vector<hold> holds{};
  std::vector<receipt> receipts{};
  /// See `marks::converted`.
  amounts converted{};
  /// See `marks::initial`. Without it, the account gets none of the catalog's `initial` amounts.
  std::optional<amounts> initial{};
  static void fields(auto& v, auto& x) {
    required_id(v, "account", x.id);
    v.optional("closed", x.is_closed);
    optional_id(v, "into", x.into);
    optional_id(v, "move_out", x.move_out);
    v.optional("frozen", x.is_frozen);
    v.optional("frozen_all", x.is_frozen_for_all);
    v.optional("balances", x.goods.assets, true);
    goods::fields(v, x.goods);
    v.optional("debts", x.debts);
    v.optional("repaid_lots", x.repaid);
    v.optional("regen", x.regen);
    counts::fields(v, x.counts);
    v.optional("retired", x.retired);
    v.optional("ceilings", x.ceilings);
    v.optional("holds", x.holds);
    v.optional("converted_on_hold", x.converted);
    v.optional("initial", x.initial);
    v.optional("receipts", x.receipts);
  }
};

}  // namespace bursar::economy::portable
