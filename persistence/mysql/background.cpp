#include "persistence/mysql/mysql_store.hpp"

namespace bursar::persistence::mysql {

using std::chrono::milliseconds;

lease_row mysql_store::lock_lease(const std::string& name) {
  auto state = ask_state();
  server_.queue(sql_text{"INSERT INTO leases (name, holder, fencing_token, expires_at) VALUES "}.row(
                    name, 0, 0, "NOW(3)")
                << " ON DUPLICATE KEY UPDATE holder = holder");
  auto locked = server_.ask<lease_row>([&](lease_row& found) {
    server_.queue(
        sql_text{"SELECT holder, fencing_token, TIMESTAMPDIFF(MICROSECOND, NOW(3), expires_at) DIV 1000 "
                 "FROM leases WHERE name = "}
            << name << " FOR UPDATE",
        [&found](fields& f) {
          found = {holder_id{f.number()}, f.number(), milliseconds{f.number()}};
        });
  });
  require_fit(state.get());
  return locked.get();
}

void mysql_store::put_lease(const std::string& name, const lease_row& row) {
  server_.queue(sql_text{"UPDATE leases SET holder = "}
                << row.holder << ", fencing_token = " << row.token << ", expires_at = NOW(3) + INTERVAL "
                << std::chrono::microseconds{row.left}.count() << " MICROSECOND WHERE name = " << name);
}

std::vector<outbox_row> mysql_store::read_outbox(std::int64_t after, std::size_t max_rows) {
  std::vector<outbox_row> found;
  server_.run(sql_text{"SELECT id, events, positions FROM outbox WHERE id > "}
                  << after << " ORDER BY id LIMIT " << max_rows,
              [&](fields& f) {
                found.push_back({f.number(), f.number(), f.text()});
              });
  return found;
}

void mysql_store::delete_outbox(std::span<const std::int64_t> ids) {
  // On a small table, DELETE with IN scans, and waits for each writer that has an outbox row open.
  server_.queue_list("DELETE o FROM JSON_TABLE('[", ids, write_value,
                     sql_text{"]', '$[*]' COLUMNS (id BIGINT PATH '$')) w "
                              "STRAIGHT_JOIN outbox o FORCE INDEX (PRIMARY) ON o.id = w.id"});
}

backlog mysql_store::read_backlog(std::size_t max_rows) {
  backlog found;
  server_.run(sql_text{"SELECT SUM(events), TIMESTAMPDIFF(MICROSECOND, MIN(created_at), NOW(3)) DIV 1000 "
                       "FROM (SELECT events, created_at FROM outbox ORDER BY id LIMIT "}
                  << max_rows << ") oldest",
              [&](fields& f) {
                found = {f.number(), milliseconds{f.number()}};
              });
  return found;
}

std::int64_t mysql_store::estimate_rows() {
  // MySQL caches the estimate for a day. MariaDB doesn't, and skips the comment.
  server_.run("SET time_zone = @@time_zone /*!80000 , information_schema_stats_expiry = 0 */");
  std::int64_t rows = 0;
  server_.run(
      "SELECT table_rows FROM information_schema.tables "
      "WHERE table_schema = DATABASE() AND table_name = 'transactions'",
      [&](fields& f) { rows = f.number(); });
  return rows;
}

std::optional<audit_row> mysql_store::read_audit() {
  std::optional<audit_row> found;
  server_.run(
      "SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01', finished_at) DIV 1000, "
      "TIMESTAMPDIFF(MICROSECOND, finished_at, NOW(3)) DIV 1000, mismatches FROM last_audit",
      [&](fields& f) {
        found = {timestamp{milliseconds{f.number()}}, milliseconds{f.number()}, f.number()};
      });
  return found;
}

void mysql_store::put_audit(std::int64_t mismatches) {
  server_.queue(
      sql_text{"REPLACE INTO last_audit (id, finished_at, mismatches) VALUES "}.row(1, "NOW(3)", mismatches));
}

void mysql_store::put_repair(repair_stamp stamp) {
  server_.queue(sql_text{"REPLACE INTO last_repair (id, stamp) VALUES "}.row(1, stamp));
}

}  // namespace bursar::persistence::mysql
