// Statements on many keys. Each joins a JSON list of the keys, `w`, to the table, `t`. With STRAIGHT_JOIN and
// FORCE INDEX that is one index lookup for each key on both servers, whatever their statistics say. A DELETE
// with IN would scan a small table, and wait for each writer that has a row of it open.
//
// A key is a tuple of `column`s, each of which is text or a number.
#pragma once

#include "persistence/mysql/connection.hpp"
#include "persistence/store/keyed_tables.hpp"

namespace bursar::persistence::mysql {

/// Calls `visit` with each column, and writes `between` between the calls.
void join_columns(sql_text& sql, const auto& columns, const char* between, const auto& visit) {
  const char* before = "";
  std::apply([&](const auto&... each) { ((sql << std::exchange(before, between), visit(each)), ...); },
             columns);
}

template <class Column>
inline constexpr bool is_text = std::is_same_v<std::remove_cvref_t<decltype(Column::value)>, std::string>;

template <class... Columns>
void write_key(sql_text& sql, const std::tuple<Columns...>& key) {
  constexpr bool is_list = sizeof...(Columns) > 1;
  sql << (is_list ? "[" : "");
  join_columns(sql, key, ",", [&]<class Column>(const Column& each) {
    sql << std::conditional_t<is_text<Column>, json_hex, decltype(each.value)>{each.value};
  });
  sql << (is_list ? "]" : "");
}

/// What follows the list. Only the key's names and types count.
template <class... Columns>
sql_text join_to(const char* table, const std::tuple<Columns...>& key, const char* index) {
  sql_text sql{"]', '$[*]' COLUMNS ("};
  int place = 0;
  join_columns(sql, key, ", ", [&]<class Column>(const Column& each) {
    sql << each.name << (is_text<Column> ? " VARBINARY(256)" : " BIGINT") << " PATH '$";
    if (sizeof...(Columns) > 1) sql << "[" << place++ << "]";
    sql << "'";
  });
  sql << ")) w STRAIGHT_JOIN " << table << " t FORCE INDEX (" << index << ") ON ";
  join_columns(sql, key, " AND ", [&]<class Column>(const Column& each) {
    sql << "t." << each.name << (is_text<Column> ? " = UNHEX(w." : " = (w.") << each.name << ")";
  });
  return sql;
}

struct keyed_statement {
  /// Such as "DELETE t".
  sql_text verb;
  const char* table;
  const char* index = "PRIMARY";
  sql_text tail{};
};

/// Queues it for the key that `key_in` gives of each item.
void queue_for_keys(connection& server, keyed_statement sql, const auto& items, const auto& key_in,
                    const row_reader& read = {}) {
  if (items.empty()) return;
  server.queue_list((sql.verb << " FROM JSON_TABLE('[").str().c_str(), items,
                    [&](sql_text& list, const auto& item) { write_key(list, key_in(item)); },
                    join_to(sql.table, key_in(*items.begin()), sql.index) << sql.tail, read);
}

/// A read that takes no lock, by the first column of the key. Ranges cost less than a JSON list.
inline void queue_for_owners(connection& server, sql_text select, const char* table, const char* column,
                             list_of<std::string> owners, const row_reader& read) {
  if (owners.empty()) return;
  select << " FROM " << table << " t FORCE INDEX (PRIMARY) WHERE t." << column << " IN (";
  server.queue_list(
      select.str().c_str(), owners, [](sql_text& list, const std::string* owner) { list << *owner; },
      sql_text{")"}, read);
}

/// The condition that a row's key comes after this one, spelt out so that both servers read it as ranges.
sql_text is_past(const auto& first, const auto&... rest) {
  auto sql = sql_text{"(t."} << first.name << " > " << first.value;
  if constexpr (sizeof...(rest) != 0)
    sql << " OR (t." << first.name << " = " << first.value << " AND " << is_past(rest...) << ")";
  return sql << ")";
}

inline auto position_key(const codec::position& place) {
  return std::tuple{column{"account", place.account}, column{"sequence", place.sequence}};
}

inline auto account_key_of(const std::string* account) {
  return std::tuple{column{"account", *account}};
}

}  // namespace bursar::persistence::mysql
