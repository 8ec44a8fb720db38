// The SQL of any keyed table, from its description.
#pragma once

#include <absl/strings/numbers.h>

#include "codec/names.hpp"
#include "persistence/mysql/sql/keys.hpp"
#include "persistence/store/queries.hpp"

namespace bursar::persistence::mysql {

template <class Field>
void read_field(fields& from, Field& value) {
  if constexpr (std::is_same_v<Field, std::string>) {
    value = from.text();
  } else if constexpr (std::is_same_v<Field, economy::item_place>) {
    // A place that was edited to nonsense is no place in this account.
    value = codec::named<Field>(from.text()).value_or(Field::passed_on);
  } else if constexpr (std::is_same_v<Field, error_code>) {
    const auto name = from.text();
    value = name.empty() ? error_code::none : codec::named<Field>(name).value_or(error_code::other);
  } else if constexpr (std::is_same_v<Field, std::optional<timestamp>>) {
    if (const auto text = from.text(); !text.empty())
      value = timestamp{std::chrono::milliseconds{std::stoll(text)}};
  } else if constexpr (std::is_same_v<Field, economy::wide_amount>) {
    if (!absl::SimpleAtoi(from.text(), &value)) value = 0;
  } else if constexpr (std::is_same_v<Field, timestamp>) {
    value = timestamp{std::chrono::milliseconds{from.number()}};
  } else {
    value = static_cast<Field>(from.number());
  }
}

template <class Field>
void write_field(sql_text& sql, const column<const Field>& each) {
  if constexpr (std::is_same_v<Field, std::string>) {
    sql << stored{each.value, each.is_nullable};
  } else if constexpr (std::is_same_v<Field, economy::item_place>) {
    sql << codec::name_of(each.value);
  } else if constexpr (std::is_same_v<Field, error_code>) {
    sql << stored{each.value == error_code::none ? "" : codec::name_of(each.value)};
  } else if constexpr (std::is_same_v<Field, std::optional<timestamp>>) {
    each.value ? sql << *each.value : sql << "NULL";
  } else if constexpr (std::is_same_v<Field, bool>) {
    sql << int{each.value};
  } else {
    sql << each.value;
  }
}

template <class Row>
auto written_columns(Row& row) {
  using described = table<std::remove_const_t<Row>>;
  return std::tuple_cat(described::key_columns(row), described::other_columns(row));
}

template <class Row>
auto read_columns(Row& row) {
  if constexpr (table<Row>::numbers_rows) {
    return std::tuple_cat(written_columns(row), std::tuple{column{"number", row.number}});
  } else {
    return written_columns(row);
  }
}

sql_text names_of(const auto& columns, const char* prefix = "t.") {
  sql_text sql;
  join_columns(sql, columns, ", ", [&](const auto& each) { sql << prefix << each.name; });
  return sql;
}

template <class Row>
sql_text select() {
  Row any;
  return sql_text{"SELECT "} << names_of(read_columns(any));
}

/// A SELECT through this index, up to its WHERE.
template <class Row>
sql_text select_by(const char* index) {
  return select<Row>() << " FROM " << table<Row>::name << " t FORCE INDEX (" << index << ") WHERE ";
}

template <class Row>
row_reader into(std::vector<Row>& rows) {
  return [&rows](fields& from) {
    auto& row = rows.emplace_back();
    std::apply([&](const auto&... each) { (read_field(from, each.value), ...); }, read_columns(row));
    table<Row>::complete(row);
  };
}

template <class Row>
void queue(connection& server, const query::by_key<Row>& asked, std::vector<Row>& found) {
  if (asked.keys.empty()) return;
  const auto key_in = [](const Row& row) { return table<Row>::key_columns(row); };
  queue_for_keys(server, {select<Row>(), table<Row>::name}, asked.keys, key_in, into(found));
}

template <class Row>
void queue(connection& server, const query::by_owner<Row>& asked, std::vector<Row>& found) {
  const Row any{};
  queue_for_owners(server, select<Row>(), table<Row>::name, std::get<0>(table<Row>::key_columns(any)).name,
                   asked.owners, into(found));
}

template <class Row>
void queue(connection& server, const query::scan<Row>& asked, std::vector<Row>& found) {
  const auto key = table<Row>::key_columns(asked.after);
  auto sql = select_by<Row>("PRIMARY")
             << std::apply([](const auto&... each) { return is_past(each...); }, key);
  if (asked.end) sql << " AND t." << std::get<0>(key).name << " < " << *asked.end;
  server.queue(sql << " ORDER BY " << names_of(key) << " LIMIT " << asked.max_rows, into(found));
}

template <class Row>
void queue_put(connection& server, list_of<Row> rows) {
  if (rows.empty()) return;
  const auto head = sql_text{"INSERT INTO "} << table<Row>::name << " ("
                                             << names_of(written_columns(*rows[0]), "") << ") VALUES ";
  sql_text tail;
  if (table<Row>::replaces_rows) {
    join_columns(tail << " ON DUPLICATE KEY UPDATE ", table<Row>::other_columns(*rows[0]), ", ",
                 [&](const auto& each) { tail << each.name << " = VALUES(" << each.name << ")"; });
  }
  const auto write_row = [](sql_text& sql, const Row* row) {
    join_columns(sql << "(", written_columns(*row), ",", [&](const auto& each) { write_field(sql, each); });
    sql << ")";
  };
  server.queue_list(head.str().c_str(), rows, write_row, tail);
}

template <class Row>
void queue_erase(connection& server, list_of<Row> rows) {
  queue_for_keys(server, {sql_text{"DELETE t"}, table<Row>::name}, rows,
                 [](const Row* row) { return table<Row>::key_columns(*row); });
}

}  // namespace bursar::persistence::mysql
