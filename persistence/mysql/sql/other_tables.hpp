// The SQL of stock, catalogs, turns, leases and the tables of one row.
#pragma once

#include "economy/catalog/stock.hpp"
#include "persistence/mysql/sql/keys.hpp"
#include "persistence/store/changes.hpp"
#include "persistence/store/queries.hpp"

namespace bursar::persistence::mysql {

/// Reads rows of `offer, sold`.
inline row_reader into(stock_counts& counts) {
  return [&counts](fields& row) {
    auto& sold = counts[row.text()];
    sold = row.number();
  };
}

inline void write_offer(sql_text& sql, const std::string& offer) {
  sql << offer;
}

inline void queue(connection& server, const query::stock& asked, stock_counts& found) {
  server.queue_list("SELECT offer, sold FROM stock WHERE offer IN (", asked.offers, write_offer,
                    sql_text{")"}, into(found));
}

inline void queue(connection& server, const query::lock_stock& asked, stock_counts& found) {
  server.queue_list("SELECT offer, sold FROM stock FORCE INDEX (PRIMARY) WHERE offer IN (", asked.offers,
                    write_offer, sql_text{") ORDER BY offer FOR UPDATE"}, into(found));
}

inline void queue(connection& server, query::all_stock asked, stock_counts& found) {
  static_assert(economy::tally_prefix + 1 == '$');
  server.queue(asked.scope == stock_scope::all
                   ? "SELECT offer, sold FROM stock"
                   : "SELECT offer, sold FROM stock WHERE offer < '#' OR offer >= '$'",
               into(found));
}

inline void queue(connection& server, const change::add_stock& made) {
  server.queue_list(
      "INSERT INTO stock (offer, sold) VALUES ", made.sales,
      [](sql_text& sql, const auto& sale) { sql.row(sale.first, sale.second); },
      sql_text{" ON DUPLICATE KEY UPDATE sold = sold + VALUES(sold)"});
}

inline void queue(connection& server, query::catalog asked, std::optional<catalog_row>& found) {
  server.queue(sql_text{"SELECT version, publication, terms FROM catalogs WHERE version < "}
                   << asked.before << " ORDER BY version DESC LIMIT 1",
               [&](fields& f) {
                 found = {f.number(), catalog_stamp{f.number()}, f.text()};
               });
}

inline void queue(connection& server, query::catalog_source asked, std::string& found) {
  server.queue(
      sql_text{"SELECT IF(ORD(source) = 0, UNCOMPRESS(source), source) FROM catalogs WHERE version = "}
          << asked.version,
      [&](fields& f) { found = f.text(); });
}

inline sql_text as_datetime(timestamp time) {
  return sql_text{"TIMESTAMP '1970-01-01 00:00:00' + INTERVAL "} << time << " * 1000 MICROSECOND";
}

inline void queue(connection& server, const change::insert_catalog& made) {
  server.upload("@terms", made.row.terms);
  server.upload("@source", made.source);
  // The column is one byte short of 16 MiB. Compressed, a text of that size begins with NUL, as no TOML does.
  const auto& [signature, at, reverts] = made.release;
  server.queue(
      sql_text{"INSERT INTO catalogs (version, publication, terms, source, published_at, operator, reason, "
               "takes_effect_ms, reverts) VALUES "}
          .row(made.row.version, made.row.stamp, "@terms",
               "IF(LENGTH(@source) = 16777216, COMPRESS(@source), @source)",
               made.time ? as_datetime(*made.time) : sql_text{"NOW(3)"}, signature.operator_name,
               signature.reason, at.value_or(timestamp{}), reverts));
}

inline void queue(connection& server, const change::cancel_catalog& made) {
  const auto [time, signature] = made.cancelled.value_or(cancellation{});
  server.queue(sql_text{"UPDATE catalogs SET cancelled = "}
               << (made.cancelled ? 1 : 0) << ", cancelled_ms = " << time
               << ", cancelled_operator = " << stored{signature.operator_name}
               << ", cancelled_reason = " << stored{signature.reason} << " WHERE version = " << made.version);
}

inline void queue(connection& server, query::publications asked, std::vector<publication_row>& found) {
  sql_text sql{
      "SELECT version, publication, TIMESTAMPDIFF(MICROSECOND, '1970-01-01', published_at) DIV 1000, "
      "operator, reason, takes_effect_ms, reverts, cancelled, cancelled_ms, cancelled_operator, "
      "cancelled_reason FROM catalogs WHERE version < "};
  sql << asked.before;
  if (asked.in_effect_by) sql << " AND NOT cancelled AND takes_effect_ms <= " << *asked.in_effect_by;
  server.queue(sql << " ORDER BY version DESC LIMIT " << asked.max_rows, [&](fields& f) {
    const auto time = [&f] { return timestamp{std::chrono::milliseconds{f.number()}}; };
    auto& row = found.emplace_back(publication_row{
        f.number(), catalog_stamp{f.number()}, time(), {{f.text(), f.text()}, time(), f.number()}});
    if (row.release.at == timestamp{}) row.release.at.reset();
    if (f.number() != 0) row.cancelled = {time(), {f.text(), f.text()}};
  });
}

inline void queue(connection& server, query::secret /*asked*/, std::string& found) {
  server.queue("SELECT secret FROM draw_secret WHERE id = 1", [&](fields& f) { found = f.text(); });
}

inline void queue(connection& server, const change::insert_secret& made) {
  server.queue(sql_text{"INSERT INTO draw_secret (id, secret) VALUES "}.row(1, made.secret));
}

inline void queue(connection& server, query::properties /*asked*/, property_map& found) {
  server.queue("SELECT name, value FROM properties", [&](fields& f) {
    auto& value = found[f.text()];
    value = f.text();
  });
}

inline void queue(connection& server, const change::insert_property& made) {
  server.queue(sql_text{"INSERT INTO properties (name, value) VALUES "}.row(made.name, made.value));
}

inline void queue(connection& server, query::turns /*asked*/, std::vector<turn_row>& found) {
  server.queue("SELECT holder, account, TIMESTAMPDIFF(MICROSECOND, since, NOW(6)) FROM turns LIMIT 4096",
               [&](fields& f) {
                 found.push_back({holder_id{f.number()}, f.text(), std::chrono::microseconds{f.number()}});
               });
}

inline void queue(connection& server, const change::insert_turns& made) {
  server.queue_list("INSERT INTO turns (holder, account, since) VALUES ", made.rows,
                    [](sql_text& sql, const turn_row& r) { sql.row(r.holder, r.account, "NOW(6)"); });
}

inline void queue(connection& server, const change::delete_turns& made) {
  queue_for_keys(server, {sql_text{"DELETE t"}, "turns"}, made.holders, [](const holder_id& id) {
    return std::tuple{column{"holder", id}};
  });
}

inline void queue(connection& server, const query::lease& asked, lease_row& found, const char* locking = "") {
  server.queue(
      sql_text{"SELECT holder, fencing_token, TIMESTAMPDIFF(MICROSECOND, NOW(3), expires_at) DIV 1000 "
               "FROM leases WHERE name = "}
          << asked.name << locking,
      [&](fields& f) {
        found = {holder_id{f.number()}, f.number(), std::chrono::milliseconds{f.number()}};
      });
}

inline void queue(connection& server, const query::lock_lease& asked, lease_row& found) {
  server.queue(sql_text{"INSERT INTO leases (name, holder, fencing_token, expires_at) VALUES "}.row(
                   asked.name, 0, 0, "NOW(3)")
               << " ON DUPLICATE KEY UPDATE holder = holder");
  queue(server, query::lease{asked.name}, found, " FOR UPDATE");
}

inline void queue(connection& server, const change::put_lease& made) {
  const auto& [name, row] = made;
  server.queue(sql_text{"UPDATE leases SET holder = "}
               << row.holder << ", fencing_token = " << row.token << ", expires_at = NOW(3) + INTERVAL "
               << std::chrono::microseconds{row.left}.count() << " MICROSECOND WHERE name = " << name);
}

inline void queue(connection& server, query::last_audit /*asked*/, std::optional<audit_row>& found) {
  using std::chrono::milliseconds;
  server.queue(
      "SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01', finished_at) DIV 1000, "
      "TIMESTAMPDIFF(MICROSECOND, finished_at, NOW(3)) DIV 1000, mismatches FROM last_audit",
      [&](fields& f) {
        found = {timestamp{milliseconds{f.number()}}, milliseconds{f.number()}, f.number()};
      });
}

inline void queue(connection& server, change::put_audit made) {
  server.queue(sql_text{"REPLACE INTO last_audit (id, finished_at, mismatches) VALUES "}.row(
      1, "NOW(3)", made.mismatches));
}

inline void queue(connection& server, change::put_repair made) {
  server.queue(sql_text{"REPLACE INTO last_repair (id, stamp) VALUES "}.row(1, made.stamp));
}

}  // namespace bursar::persistence::mysql
