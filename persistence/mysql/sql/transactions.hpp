// The SQL of `transactions`.
#pragma once

#include "codec/json.hpp"
#include "persistence/mysql/sql/keys.hpp"
#include "persistence/store/changes.hpp"
#include "persistence/store/queries.hpp"

namespace bursar::persistence::mysql {

inline sql_text select_rows(bool is_clipped = true) {
  sql_text sql{
      "SELECT t.account, t.sequence, t.transaction_id, t.version, t.request_key, t.time_ms, "
      "t.catalog_version, t.batch"};
  sql_text size{"0"};
  for (const auto* column : {"t.request", "t.ledger_lines", "t.remarks", "t.notes", "t.records"}) {
    is_clipped ? sql << ", LEFT(" << column << ", " << query::clipped_column_bytes << ")"
               : sql << ", " << column;
    size << " + IFNULL(LENGTH(" << column << "), 0)";
  }
  return sql << ", " << size;
}

inline row_reader into(std::vector<codec::row>& rows) {
  return [&rows](fields& f) {
    auto& row = rows.emplace_back();
    row.account = f.text();
    row.sequence = f.number();
    row.transaction = f.text();
    row.version = f.number();
    row.key = f.text();
    row.time = timestamp{std::chrono::milliseconds{f.number()}};
    row.catalog_version = f.number();
    row.batch = f.text();
    for (const auto column : codec::row::long_columns) row.*column = f.text();
    row.bytes_clipped = static_cast<std::size_t>(f.number()) - row.bytes();
  };
}

/// As `codec::row::kind`.
inline const char* is_of_kind(economy::entry_kind kind) {
  if (kind == economy::entry_kind::applied) return "t.ledger_lines IS NOT NULL";
  return kind == economy::entry_kind::refusal ? "(t.ledger_lines IS NULL AND t.batch IS NULL)"
                                              : "(t.ledger_lines IS NULL AND t.batch IS NOT NULL)";
}

inline sql_text from_rows_past(const codec::position& after) {
  return sql_text{" FROM transactions t FORCE INDEX (PRIMARY) WHERE "}
         << is_past(column{"account", after.account}, column{"sequence", after.sequence});
}

/// An empty list lets all pass.
inline sql_text has_one_of(const std::vector<std::string>& ops) {
  sql_text sql{ops.empty() ? " AND (TRUE" : " AND (FALSE"};
  for (const auto& op : ops) sql << " OR t.op = " << op;
  return sql << ")";
}

inline sql_text passing(const economy::history_filter& filter) {
  sql_text sql;
  if (filter == economy::history_filter{}) return sql;
  sql << " AND t.time_ms >= " << filter.since << " AND t.time_ms < " << filter.until << " AND t.version > "
      << filter.after_version;
  sql << has_one_of(filter.ops) << (filter.assets.empty() ? " AND (TRUE" : " AND (FALSE");
  for (const auto& asset : filter.assets) {
    sql << " OR LOCATE(" << codec::json_string(asset) << ", t.ledger_lines)";
    for (const auto* column : {", t.records)", ", t.remarks)"})
      sql << " OR LOCATE(" << codec::encode_id(asset) << column;
  }
  return sql << ")";
}

inline void queue(connection& server, const query::rows& asked, std::vector<codec::row>& found) {
  if (asked.places.empty()) return;
  queue_for_keys(server, {select_rows(asked.is_clipped), "transactions"}, asked.places, position_key,
                 into(found));
}

inline void queue(connection& server, const query::keys& asked, std::vector<codec::row>& found) {
  if (asked.wanted.empty()) return;
  const auto key_in = [](const account_key& each) {
    return std::tuple{column{"account", each.account}, column{"request_key", each.key}};
  };
  queue_for_keys(server, {select_rows(), "transactions", "by_key"}, asked.wanted, key_in, into(found));
}

inline void queue(connection& server, const query::history_page& asked, std::vector<codec::row>& found) {
  const auto& page = asked.page;
  auto sql = select_rows() << " FROM transactions t FORCE INDEX (PRIMARY) WHERE t.account = " << page.account
                           << " AND t.sequence > " << asked.after << " AND t.sequence < " << page.before
                           << " AND (" << is_of_kind(economy::entry_kind::applied);
  if (page.include_refused) sql << " OR " << is_of_kind(economy::entry_kind::refusal);
  server.queue(sql << ")" << passing(page.filter) << " ORDER BY t.sequence DESC LIMIT " << page.count,
               into(found));
}

inline void queue(connection& server, const query::versions& asked, query::versions::answer& found) {
  queue_for_keys(server, {sql_text{"SELECT t.account, t.sequence, t.version"}, "transactions"}, asked.places,
                 position_key, [&](fields& f) {
                   auto& version = found[{f.text(), f.number()}];
                   version = f.number();
                 });
}

inline void queue(connection& server, const query::stamps& asked, query::stamps::answer& found) {
  queue_for_keys(server,
                 {sql_text{"SELECT t.account, t.sequence, t.transaction_id, t.time_ms"}, "transactions"},
                 asked.places, position_key, [&](fields& f) {
                   auto& stamp = found[{f.text(), f.number()}];
                   stamp = {f.text(), timestamp{std::chrono::milliseconds{f.number()}}};
                 });
}

inline sql_text select_with_copies() {
  return select_rows() << ", t.op, t.offer, t.reward, t.source";
}

inline row_reader with_copies_into(std::vector<codec::row>& rows) {
  return [&rows, read_row = into(rows)](fields& f) {
    read_row(f);
    auto& row = rows.back();
    for (auto* copy : {&row.op, &row.offer, &row.reward, &row.source}) *copy = f.text();
  };
}

/// A statement for each few ranges, which both servers read from the primary key.
inline void queue_for_ranges(connection& server, const sql_text& verb, std::span<const row_range> ranges,
                             const char* tail, const row_reader& read = {}) {
  constexpr std::size_t ranges_at_once = 64;
  for (std::size_t first = 0; first < ranges.size(); first += ranges_at_once) {
    auto sql = sql_text{verb} << " FROM transactions t FORCE INDEX (PRIMARY) WHERE FALSE";
    for (const auto& each : ranges.subspan(first, std::min(ranges_at_once, ranges.size() - first))) {
      sql << " OR (t.account = " << each.account << " AND t.sequence BETWEEN " << each.after + 1 << " AND "
          << each.last << ")";
    }
    server.queue(sql << tail, read);
  }
}

inline void queue(connection& server, const query::row_ranges& asked, std::vector<codec::row>& found) {
  queue_for_ranges(server, select_with_copies(), asked.ranges, " ORDER BY t.account, t.sequence",
                   with_copies_into(found));
}

inline void queue(connection& server, const change::delete_rows& made) {
  queue_for_ranges(server, sql_text{"DELETE t"}, made.ranges, "");
}

inline void queue(connection& server, const query::scan_rows& asked, std::vector<codec::row>& found) {
  auto sql = select_with_copies() << from_rows_past(asked.after);
  if (asked.end) sql << " AND t.account < " << *asked.end;
  server.queue(sql << " ORDER BY t.account, t.sequence LIMIT " << asked.max_rows, with_copies_into(found));
}

inline void queue(connection& server, const query::skip_rows& asked, std::optional<codec::position>& found) {
  server.queue(sql_text{"SELECT t.account, t.sequence"} << from_rows_past(asked.after)
                                                        << " ORDER BY t.account, t.sequence LIMIT 1 OFFSET "
                                                        << asked.count - 1,
               [&](fields& f) {
                 found = {f.text(), f.number()};
               });
}

inline void queue(connection& server, const query::sift_rows& asked, std::vector<codec::row>& found) {
  const auto& [after, last, sieve, max_rows] = asked;
  auto sql = select_rows() << from_rows_past(after);
  if (last) {
    sql << " AND (t.account < " << last->account << " OR (t.account = " << last->account
        << " AND t.sequence <= " << last->sequence << "))";
  }
  sql << " AND t.time_ms >= " << sieve.from << " AND t.time_ms < " << sieve.to;
  if (sieve.rows == row_sieve::kind::applied) sql << " AND " << is_of_kind(economy::entry_kind::applied);
  if (sieve.rows >= row_sieve::kind::hold_or_noted) {
    sql << " AND (t.notes IS NOT NULL OR t.op IN ('hold', 'move_in')"
        << (sieve.rows == row_sieve::kind::linked_or_noted ? " OR t.batch IS NOT NULL OR t.op = 'refund')"
                                                           : ")");
  }
  if (!sieve.naming.empty())
    sql << " AND (LOCATE(" << sieve.naming << ", t.request) OR LOCATE(" << sieve.naming << ", t.remarks))";
  sql << has_one_of(sieve.ops);
  if (!sieve.texts.empty()) {
    sql << " AND (FALSE";
    for (const auto& text : sieve.texts)
      sql << " OR LOCATE(" << text << ", t.ledger_lines) OR LOCATE(" << text << ", t.records)";
    sql << ")";
  }
  server.queue(sql << " ORDER BY t.account, t.sequence LIMIT " << max_rows, into(found));
}

inline void queue(connection& server, query::row_estimate /*asked*/, std::int64_t& found) {
  // MySQL caches the estimate for a day. MariaDB doesn't, and skips the comment.
  server.queue("SET time_zone = @@time_zone /*!80000 , information_schema_stats_expiry = 0 */");
  server.queue(
      "SELECT table_rows FROM information_schema.tables "
      "WHERE table_schema = DATABASE() AND table_name = 'transactions'",
      [&](fields& f) { found = f.number(); });
}

inline void queue_insert(connection& server, list_of<codec::row> rows) {
  if (rows.empty()) return;
  using text_column = std::pair<const char*, std::string codec::row::*>;
  std::vector<text_column> in_use{{"request_key", &codec::row::key}, {"ledger_lines", &codec::row::lines},
                                  {"remarks", &codec::row::remarks}, {"notes", &codec::row::notes},
                                  {"records", &codec::row::records}, {"batch", &codec::row::batch},
                                  {"offer", &codec::row::offer},     {"reward", &codec::row::reward},
                                  {"source", &codec::row::source}};
  // The server takes about as long over a NULL as over a value.
  std::erase_if(in_use, [&](const text_column& each) {
    return std::ranges::all_of(rows, [&](const codec::row* r) { return (r->*each.second).empty(); });
  });
  sql_text head{
      "INSERT INTO transactions (account, sequence, transaction_id, version, time_ms, catalog_version, "
      "request, op"};
  for (const auto& [name, value] : in_use) head << ", " << name;
  head << ") VALUES ";
  server.queue_list(head.str().c_str(), rows, [&](sql_text& sql, const codec::row* r) {
    sql << "(" << stored{r->account} << "," << r->sequence << "," << stored{r->transaction} << ","
        << r->version << "," << r->time << "," << r->catalog_version << "," << r->request << ","
        << stored{r->op};
    for (const auto& [name, value] : in_use) sql << "," << stored{r->*value, true};
    sql << ")";
  });
}

inline void queue(connection& server, const change::edit_notes& made) {
  server.queue_list(
      "UPDATE JSON_TABLE('[", made.edits,
      [](sql_text& sql, const notes_edit& edit) {
        sql << "[" << json_hex{edit.at.account} << "," << edit.at.sequence << "," << json_hex{edit.was} << ","
            << json_hex{edit.notes} << "]";
      },
      sql_text{"]', '$[*]' COLUMNS (account VARBINARY(128) PATH '$[0]', sequence BIGINT PATH '$[1]', "
               "was MEDIUMBLOB PATH '$[2]', notes MEDIUMBLOB PATH '$[3]')) w STRAIGHT_JOIN transactions t "
               "FORCE INDEX (PRIMARY) ON t.account = UNHEX(w.account) AND t.sequence = w.sequence "
               "SET t.notes = NULLIF(UNHEX(w.notes), x'') WHERE t.notes = UNHEX(w.was)"});
}

}  // namespace bursar::persistence::mysql
