// The fields of each type but the ops, which name their own, and the catalog's. `describe(v, x)` names those
// of `x`, as economy/request/fields.hpp explains.
#pragma once

#include <concepts>
#include <type_traits>

#include "economy/catalog/catalog.hpp"
#include "economy/log/entry.hpp"
#include "economy/request/requests.hpp"

namespace bursar::codec {

/// `T`, const or not.
template <class Self, class T>
concept like = std::same_as<std::remove_const_t<Self>, T>;

/// A map by name, which is written as an object.
template <class Map>
concept named_values = std::same_as<typename Map::key_type, std::string>;

using economy::id_field;
using economy::id_list;
using economy::lifetime;
using economy::never_null;
using economy::optional_id;
using economy::required_id;
using economy::smallest_units;
using economy::spelt_out;

/// Marks pairs of text whose values may be given as numbers or booleans.
template <class Map>
struct labels {
  Map& pairs;
};

template <class Map>
labels(Map&) -> labels<Map>;

// Requests

void describe(auto& v, like<item_ref> auto& x) {
  required_id(v, "id", x.id);
  v.optional("revision", x.revision);
}

void describe(auto& v, like<new_item> auto& x) {
  required_id(v, "asset", x.asset);
  v.optional("data", x.data);
  v.optional("bound", x.bound);
  lifetime<std::remove_reference_t<decltype((x.lasts))>> lasts{x.lasts};
  v.optional("lasts", lasts, x.lasts.has_value());
}

void describe(auto& v, like<payment> auto& x) {
  v.required("currency", x.currency);
  smallest_units<std::remove_reference_t<decltype((x.amount))>> money{x.amount, x.currency};
  v.required("amount", money);
  required_id(v, "store", x.store);
}

void describe(auto& v, like<plan_basis> auto& x) {
  v.required("id", x.id);
  v.required("origins", x.origins);
  v.optional("replaces", x.replaces);
  v.optional("seen_to", x.seen_to);
}

void describe(auto& v, like<transfer::move> auto& x) {
  economy::op_traits<transfer>::move_fields(v, x);
}

/// What a request asks for.
void describe_order(auto& v, like<request> auto& x) {
  v.required("op", x.op);
  std::visit([&](auto& op) { economy::traits_of<decltype(op)>::fields(v, op); }, x.op);
  v.optional("expected_version", x.expected_version);
  v.optional("force", x.force);
  v.optional("dry_run", x.dry_run);
  v.optional("unless_staff_after", x.unless_staff_after);
}

/// Whose it is.
void describe_address(auto& v, like<request> auto& x) {
  optional_id(v, "account", x.account);
  optional_id(v, "key", x.key);
}

/// Its free text.
void describe_notes(auto& v, auto& x) {
  optional_id(v, "operator", x.operator_name);
  v.optional("reason", x.reason);
  labels metadata{x.metadata};
  v.optional("metadata", metadata, !x.metadata.empty());
}

void describe(auto& v, like<request> auto& x) {
  describe_address(v, x);
  describe_order(v, x);
  describe_notes(v, x);
}

// Results

void describe(auto& v, like<refusal_details> auto& x) {
  v.optional("account", x.account);
  v.optional("asset", x.asset);
  v.optional("needed", x.needed);
  v.optional("held", x.held);
  v.optional("max", x.max);
  v.optional("left", x.left);
  v.optional("resets_at", x.resets_at);
  v.optional("version", x.version);
  v.optional("price", x.price);
  v.optional("transaction", x.transaction);
  v.optional("step", x.step);
  v.optional("item", x.item);
  v.optional("revision", x.revision);
  v.optional("owner", x.owner);
  v.optional("into", x.into);
  v.optional("table", x.table);
  v.optional("bag", x.bag);
}

void describe(auto& v, like<item> auto& x) {
  v.required("id", x.id);
  v.required("asset", x.asset);
  v.required("revision", x.revision);
  v.required("data", x.data);
  v.required("bound", x.bound);
  v.optional("change", x.change);
  v.optional("until", x.until);
}

void describe(auto& v, like<open_hold> auto& x) {
  v.required("transaction", x.transaction);
  v.required("account", x.account);
  v.optional("to", x.to, true);
  v.required("assets", x.assets);
  v.required("items", x.items);
  v.optional("until", x.until, true);
  v.required("reason", x.reason);
  v.required("metadata", x.metadata);
  v.optional("lapsed", x.lapsed);
}

void describe_listing(auto& v, auto& x) {
  v.optional("name", x.name);
  v.optional("locked", x.locked);
  v.optional("requires", x.required);
  v.optional("unless", x.unless);
  v.optional("refills", x.refills);
}

void describe(auto& v, like<shop_offer> auto& x) {
  v.required("price", x.price);
  v.required("grants", x.grants);
  v.optional("limit_left", x.limit_left);
  v.optional("stock_left", x.stock_left);
  v.optional("resets_at", x.resets_at);
  v.optional("tags", x.tags);
  v.optional("data", x.data);
  v.optional("draws", x.draws);
  describe_listing(v, x);
}

void describe(auto& v, like<shop_reward> auto& x) {
  v.required("grants", x.grants);
  v.required("claimed", x.claimed);
  v.optional("resets_at", x.resets_at, true);
  v.optional("tags", x.tags);
  v.optional("data", x.data);
  v.optional("draws", x.draws);
  v.optional("list_price", x.list_price);
  describe_listing(v, x);
}

void describe(auto& v, like<chargeback> auto& x) {
  economy::op_traits<chargeback>::fields(v, x);
}

void describe(auto& v, like<receipt> auto& x) {
  v.optional("payment", x.payment);
  v.required("quantity", x.quantity);
  v.required("goods", x.goods);
  v.required("money_refunded", x.money_refunded);
  v.required("goods_refunded", x.goods_refunded);
  v.optional("notice", x.notice);
}

void describe(auto& v, like<draw> auto& x) {
  v.required("table", x.table);
  v.required("entries", x.entries);
  v.required("grants", x.grants);
  v.required("pity", x.pity);
}

void describe(auto& v, like<expiry> auto& x) {
  v.required("amount", x.amount);
  v.required("at", x.at);
}

void describe(auto& v, like<bag_use> auto& x) {
  v.required("used", x.used);
  v.required("slots", x.slots);
}

/// Marks a list of at most one element that is written as that element.
template <class List>
struct single {
  List& list;
};
template <class List>
single(List&) -> single<List>;

void describe(auto& v, like<result> auto& x) {
  v.required("status", x.status);
  v.optional("error", x.error);
  v.optional("message", x.message);
  v.optional("details", x.details, x.status == status::refused);
  v.optional("op", x.op);
  v.optional("account", x.account);
  v.optional("key", x.key);

  const auto answers = [&](std::string_view op) { return x.ok() && x.op == op; };
  v.optional("transaction", x.transaction);
  v.optional("dry_run", x.dry_run);
  const bool changed = x.ok() && !x.archived && (!x.transaction.empty() || x.dry_run || x.op == "chargeback");
  const bool decided = changed || (x.status == status::refused && !x.archived);
  v.optional("version", x.version, decided || answers("balance"));
  v.optional("time", x.time, decided);
  v.optional("catalog_version", x.catalog_version, decided || answers("shop") || answers("odds"));
  v.optional("changes", x.changes, changed);
  v.optional("balances", x.balances, changed || answers("balance"));
  v.optional("items", x.items, !x.items.empty() || answers("items"));
  v.optional("discarded", x.discarded);
  v.optional("shortfall", x.shortfall);
  v.optional("shortfall_by_account", x.shortfall_by_account);
  v.optional("owed", x.owed);
  v.optional("quantity_left", x.quantity_left);
  v.optional("repaid", x.repaid);
  v.optional("converted", x.converted);
  v.optional("set_aside", x.set_aside);
  v.optional("lapsed", x.lapsed);
  v.optional("draws", x.draws);
  v.optional("batch", x.batch);
  v.optional("batch_account", x.batch_account);
  v.optional("steps", x.steps);
  v.optional("sides", x.sides);
  v.optional("replayed", x.replayed, decided || x.replayed);
  v.optional("archived", x.archived);
  v.optional("refunded_by", x.refunded_by);

  v.optional("on_hold", x.on_hold, answers("balance"));
  v.optional("debts", x.debts, answers("balance"));
  v.optional("next_regen", x.next_regen, answers("balance"));
  v.optional("expiring", x.expiring, answers("balance"));
  v.optional("bags", x.bags);
  v.optional("frozen", x.frozen, answers("balance"));
  v.optional("frozen_all", x.frozen_all);
  v.optional("asset_names", x.asset_names);
  v.optional("closed", x.closed);
  v.optional("into", x.into);
  v.optional("transactions", x.transactions, answers("history"));
  bool found = x.found();
  v.optional("found", found, answers("lookup"));
  single only{x.transactions};
  v.optional("result", only, answers("lookup") && !x.transactions.empty());
  v.optional("item", x.item);
  v.optional("receipt", x.receipt);
  v.optional("early_notice", x.early_notice);
  v.optional("owner", x.owner, x.item || x.receipt);
  v.optional("trail", x.trail, x.item || x.receipt);
  v.optional("holds", x.holds, answers("holds"));
  v.optional("next", x.next,
             answers("history") || answers("holds") || answers("items") || answers("shop") || x.item);
  v.optional("archived_before", x.archived_before);
  v.optional("offers", x.offers, answers("shop"));
  v.optional("rewards", x.rewards, answers("shop"));
  v.optional("odds", x.odds, answers("odds"));
  v.optional("pity", x.pity, answers("odds"));
  v.optional("left", x.left);
}

void describe(auto& v, like<transaction> auto& x) {
  describe(v, x.result);
  v.required("request", x.request);
}

void describe(auto& v, like<event> auto& x) {
  v.required("id", x.id);
  describe(v, x.transaction);
}

// Stored values

void describe(auto& v, like<economy::refusal> auto& x) {
  v.required("error", x.error);
  v.required("message", x.message);
  v.required("details", x.details);
}

void describe(auto& v, like<economy::position> auto& x) {
  v.required("account", x.account);
  v.optional("sequence", x.sequence);
}

void describe(auto& v, like<economy::batch_summary> auto& x) {
  v.required("steps", x.steps);
  v.optional("net", x.net);
  v.optional("net_items", x.net_items);
  v.optional("repaid", x.repaid);
}

/// Marks draws that are each written as `[entries, grants, table, pity]`, and without the last two if it
/// `is_as_expected`. A large row is slow to insert.
template <class List>
struct short_draws {
  List& list;
};
template <class List>
short_draws(List&) -> short_draws<List>;

/// The same table, with each count one higher.
inline bool is_as_expected(const draw& next, const draw& before) {
  return next.table == before.table &&
         std::ranges::equal(next.pity, before.pity, [](const auto& now, const auto& then) {
           return now.first == then.first && now.second - 1 == then.second;
         });
}

void describe(auto& v, like<economy::remarks> auto& x) {
  v.optional("refusal", x.refusal);
  v.optional("discarded", x.discarded);
  v.optional("shortfall", x.shortfall);
  v.optional("stock_units", x.stock_units);
  v.optional("batch", x.batch);
  v.optional("batch_account", x.batch_account);
  v.optional("accepted", x.accepted);
  v.optional("by_time", x.by_time);
  v.optional("converted", x.converted);
  short_draws draws{x.draws};
  v.optional("draws", draws, !x.draws.empty());
  v.optional("dice", x.dice);
  v.optional("rehearsed", x.rehearsed);
  v.optional("units_undone", x.units_undone);
  v.optional("units_left", x.units_left);
  v.optional("sides", x.sides);
  v.optional("draw_key", x.draw_key);
  v.optional("follows_a_notice", x.follows_a_notice);
}

void describe(auto& v, like<economy::period_counts> auto& x) {
  v.required("day", x.day);
  v.required("week", x.week);
  v.required("month", x.month);
  v.required("ever", x.ever);
}

/// To be read, it must have its type already.
void describe(auto& v, like<economy::mark> auto& x) {
  std::visit([&](auto& typed) { std::remove_cvref_t<decltype(typed)>::fields(v, typed); }, x);
}

/// The value of a record whose kind has been read.
struct value_of_kind {
  economy::mark_record& record;
};

void describe(auto& v, value_of_kind& x) {
  describe(v, x.record.value.emplace(economy::blank_mark(x.record.id.kind)));
}

void describe(auto& v, like<economy::mark_record> auto& x) {
  v.required("kind", x.id.kind);
  v.required("name", x.id.name);
  if constexpr (std::is_const_v<std::remove_reference_t<decltype(x)>>) {
    v.optional("value", x.value);
  } else {
    value_of_kind value{x};
    v.optional("value", value);
  }
}

void describe(auto& v, like<economy::claim_record> auto& x) {
  v.required("name", x.name);
}

void describe(auto& v, like<economy::sale_record> auto& x) {
  v.required("offer", x.offer);
  v.required("units", x.units);
}

void describe(auto& v, like<economy::item_record> auto& x) {
  describe(v, x.item);
  v.required("place", x.place);
  v.required("step", x.step);
  v.required("slot", x.slot);
}

void describe(auto& v, like<economy::hold_record> auto& x) {
  v.required("assets", x.assets);
  v.optional("to", x.to);
  v.optional("until", x.until);
}

void describe(auto& v, like<economy::hold_end_record> auto& x) {
  v.required("opened", x.opened);
  v.required("assets", x.assets);
}

void describe(auto& v, like<economy::lot_record> auto& x) {
  v.required("asset", x.asset);
  v.optional("given", x.given);
  v.optional("taken", x.taken);
  v.optional("renewed", x.renewed);
}

void describe(auto& v, like<economy::paid_record> auto& x) {
  v.required("asset", x.asset);
  v.required("changes", x.changes);
}

void describe(auto& v, like<economy::debt_record> auto& x) {
  v.required("asset", x.asset);
  v.optional("owed", x.owed);
  v.optional("repaid", x.repaid);
  v.optional("moved", x.moved);
}

void describe(auto& v, like<economy::pool_part> auto& x) {
  v.required("asset", x.asset);
  v.required("units", x.units);
}

void describe(auto& v, like<economy::pool_record> auto& x) {
  v.required("parts", x.parts);
}

void describe(auto& v, like<economy::write_off_record> auto& x) {
  v.required("asset", x.asset);
  v.required("lots", x.lots);
}

void describe(auto& v, like<economy::receipt_record> auto& x) {
  v.required("of", x.of);
  v.optional("money", x.money);
  v.optional("returned", x.returned);
  v.optional("expired", x.expired);
}

void describe(auto& v, like<economy::overflow_record> auto& x) {
  v.required("changes", x.changes);
}

void describe(auto& v, like<economy::adopted_record> auto& x) {
  v.required("account", x.account);
}

void describe(auto& v, like<economy::keys_record> auto& x) {
  v.required("keys", x.keys);
}

void describe(auto& v, like<economy::carried_record> auto& x) {
  v.required("receipt", x.receipt);
  v.optional("before", x.before);
  v.optional("after", x.after);
  v.optional("early_notice", x.early_notice);
}

/// An object of one field, named for the record's type.
void describe(auto& v, like<economy::record> auto& x) {
  std::visit([&](auto& typed) { v.required(economy::record_names.at(x.index()), typed); }, x);
}

}  // namespace bursar::codec
