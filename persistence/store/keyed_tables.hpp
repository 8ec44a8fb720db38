// The tables that follow from the log, row by row. Both stores make their reads by key, their scans and their
// writes from these descriptions. So a new one needs its description, its place in `keyed_tables`, and a
// migration.
//
// A description has the table's `name`, its `key_columns`, of which the first is text, and its
// `other_columns`. With `at`, which makes a row of just a key, it can be searched by a list of keys.
#pragma once

#include <tuple>

#include "persistence/store/tables.hpp"

namespace bursar::persistence {

template <class Field>
struct column {
  const char* name;
  Field& value;
  /// For text that is stored as NULL when it is empty.
  bool is_nullable = false;
};
template <class Field>
column(const char*, Field&, bool = false) -> column<Field>;

template <class Row>
struct table;

/// What a table has unless it says otherwise.
struct table_defaults {
  /// Otherwise a second row with the same key throws `failure::duplicate`.
  static constexpr bool replaces_rows = true;
  /// The database gives each new row its `number`, in the order in which they are written.
  static constexpr bool numbers_rows = false;
  /// A write takes the rows in the order of their owners, so that writers seldom deadlock.
  static constexpr bool sorts_rows = true;
  /// Fills in what no column of a row that was read has set.
  static void complete(auto& /*r*/) {}
};

template <>
struct table<account_row> : table_defaults {
  static constexpr const char* name = "accounts";
  static account_row at(const std::string& account) { return {account}; }
  static auto key_columns(auto& r) { return std::tuple{column{"account", r.account}}; }
  static auto other_columns(auto& r) {
    return std::tuple{column{"nonce", r.head.nonce},
                      column{"sequence", r.head.sequence},
                      column{"version", r.version},
                      column{"time_ms", r.time},
                      column{"recent_balances", r.recent_balances},
                      column{"recent_made", r.recent_made},
                      column{"archived_sequence", r.archived.sequence},
                      column{"archived_version", r.archived.version},
                      column{"archived_before_ms", r.archived.before}};
  }
};

template <>
struct table<claim_row> : table_defaults {
  static constexpr const char* name = "claims";
  static constexpr bool replaces_rows = false;
  static claim_row at(const std::string& digest) { return {digest}; }
  static auto key_columns(auto& r) { return std::tuple{column{"name", r.name}}; }
  static auto other_columns(auto& r) {
    return std::tuple{column{"account", r.made_by.account}, column{"sequence", r.made_by.sequence}};
  }
};

template <>
struct table<balance_row> : table_defaults {
  static constexpr const char* name = "saved_balances";
  static auto key_columns(auto& r) {
    return std::tuple{column{"account", r.account}, column{"asset", r.asset}};
  }
  static auto other_columns(auto& r) { return std::tuple{column{"amount", r.units}}; }
};

template <>
struct table<mark_row> : table_defaults {
  static constexpr const char* name = "account_state";
  static auto key_columns(auto& r) {
    return std::tuple{column{"account", r.account}, column{"kind", r.id.kind}, column{"name", r.id.name}};
  }
  static auto other_columns(auto& r) { return std::tuple{column{"value", r.value}}; }
};

template <>
struct table<item_row> : table_defaults {
  static constexpr const char* name = "item_state";
  static item_row at(const std::string& id) { return {{}, {{id}}}; }
  static auto key_columns(auto& r) { return std::tuple{column{"id", r.last.item.id}}; }
  static auto other_columns(auto& r) {
    auto& item = r.last.item;
    return std::tuple{column{"account", r.at.account}, column{"sequence", r.at.sequence},
                      column{"asset", item.asset},     column{"revision", item.revision},
                      column{"data", item.data},       column{"bound", item.bound},
                      column{"place", r.last.place},   column{"step", r.last.step},
                      column{"slot", r.last.slot},     column{"until_ms", item.until}};
  }
};

template <>
struct table<lot_row> : table_defaults {
  static constexpr const char* name = "paid_lots";
  static lot_row at(const economy::lot_key& key) { return {key}; }
  static auto key_columns(auto& r) {
    return std::tuple{column{"account", r.key.account}, column{"asset", r.key.asset},
                      column{"hold", r.key.hold}, column{"slot", r.key.slot}};
  }
  static auto other_columns(auto& r) {
    return std::tuple{column{"units", r.lot.units}, column{"money", r.lot.money},
                      column{"currency", r.lot.currency}, column{"store", r.lot.store}};
  }
  static void complete(lot_row& r) { r.lot.slot = r.key.slot; }
};

template <>
struct table<hold_row> : table_defaults {
  static constexpr const char* name = "open_holds";
  static constexpr bool replaces_rows = false;
  static constexpr bool numbers_rows = true;
  /// No other writer can have such a row's key.
  static constexpr bool sorts_rows = false;
  static hold_row at(const codec::position& opened) { return {opened}; }
  static auto key_columns(auto& r) {
    return std::tuple{column{"account", r.at.account}, column{"sequence", r.at.sequence}};
  }
  static auto other_columns(auto& r) {
    return std::tuple{column{"recipient", r.to, true}, column{"until_ms", r.until}};
  }
};

template <>
struct table<total_row> : table_defaults {
  static constexpr const char* name = "economy_totals";
  static total_row at(const economy::total_key& key) { return {key}; }
  static auto key_columns(auto& r) {
    auto& key = r.key;
    return std::tuple{
        column{"book", key.book},   column{"span", key.span},         column{"day", key.day},
        column{"asset", key.asset}, column{"from_ms", key.from},      column{"until_ms", key.until},
        column{"cause", key.cause}, column{"currency", key.currency}, column{"store", key.store}};
  }
  static auto other_columns(auto& r) {
    return std::tuple{column{"entries", r.sums.entries}, column{"made", r.sums.made},
                      column{"destroyed", r.sums.destroyed}, column{"money", r.sums.money},
                      column{"recipients", r.recipients}};
  }
};

template <>
struct table<archived_key_row> : table_defaults {
  static constexpr const char* name = "archived_keys";
  /// It has one writer, which chooses an order that fills pages better.
  static constexpr bool sorts_rows = false;
  static archived_key_row at(const std::string& digest) { return {digest}; }
  static auto key_columns(auto& r) { return std::tuple{column{"name", r.name}}; }
  static auto other_columns(auto& r) {
    return std::tuple{column{"request", r.first.request.order},
                      column{"operators", r.first.request.operators}, column{"error", r.first.error}};
  }
};

template <>
struct table<archive_row> : table_defaults {
  static constexpr const char* name = "archive_state";
  static auto key_columns(auto& r) { return std::tuple{column{"name", r.name}, column{"part", r.part}}; }
  static auto other_columns(auto& r) { return std::tuple{column{"value", r.value}}; }
};

/// A tuple with an `Each` for every table, in the order in which they are written.
template <template <class Row> class Each>
using keyed_tables =
    std::tuple<Each<account_row>, Each<claim_row>, Each<balance_row>, Each<mark_row>, Each<item_row>,
               Each<lot_row>, Each<hold_row>, Each<total_row>, Each<archived_key_row>, Each<archive_row>>;

/// References to its key's fields, which compare as the table orders its rows.
template <class Row>
auto key_of(const Row& row) {
  return std::apply([](const auto&... each) { return std::tie(each.value...); },
                    table<Row>::key_columns(row));
}

/// The first of them, which in most tables is the account.
template <class Row>
const std::string& owner_of(const Row& row) {
  return std::get<0>(key_of(row));
}

}  // namespace bursar::persistence
