// The SQL of the outbox, the consumers and their queues.
#pragma once

#include "persistence/mysql/sql/keys.hpp"
#include "persistence/store/changes.hpp"
#include "persistence/store/queries.hpp"

namespace bursar::persistence::mysql {

/// What follows the columns of a SELECT. See `query::events`.
inline sql_text from_page_of(const std::string& consumer, std::int64_t after, std::size_t max_rows) {
  auto sql = consumer.empty() ? sql_text{" FROM outbox WHERE"}
                              : sql_text{" FROM event_queues FORCE INDEX (by_consumer) WHERE consumer = "}
                                    << consumer << " AND";
  return sql << " id > " << after << " ORDER BY id LIMIT " << max_rows;
}

inline auto id_key(const std::int64_t& id) {
  return std::tuple{column{"id", id}};
}

inline void queue(connection& server, const query::events& asked, std::vector<outbox_row>& found) {
  server.queue(
      sql_text{"SELECT id, events, positions"} << from_page_of(asked.consumer, asked.after, asked.max_rows),
      [&](fields& f) {
        found.push_back({f.number(), f.number(), f.text()});
      });
}

inline void queue(connection& server, query::unsorted asked, std::vector<outbox_row>& found) {
  server.queue(sql_text{"SELECT id, events, totals"} << from_page_of("", asked.after, asked.max_rows),
               [&](fields& f) {
                 found.push_back({f.number(), f.number(), "", f.text()});
               });
}

inline void queue(connection& server, const query::backlog& asked, backlog& found) {
  server.queue(
      sql_text{"SELECT COUNT(*), SUM(events), TIMESTAMPDIFF(MICROSECOND, "
               "MIN(IF(events = 0, NULL, created_at)), NOW(3)) DIV 1000 FROM (SELECT events, created_at"}
          << from_page_of(asked.consumer, 0, asked.max_rows) << ") oldest",
      [&](fields& f) {
        found = {f.number(), f.number(), std::chrono::milliseconds{f.number()}};
      });
}

inline void queue(connection& server, const change::insert_outbox& made) {
  server.queue_list(
      "INSERT INTO outbox (events, positions, totals, created_at) VALUES ", made.rows,
      [](sql_text& sql, const outbox_row& r) { sql.row(r.events, r.positions, r.totals, "NOW(3)"); });
}

inline void queue(connection& server, const change::queue_events& made) {
  queue_for_keys(
      server,
      {sql_text{"INSERT INTO event_queues (consumer, events, positions, created_at) "
                "SELECT c.name, t.events, t.positions, t.created_at"},
       "outbox", "PRIMARY", sql_text{" CROSS JOIN event_consumers c WHERE t.events <> 0 ORDER BY t.id"}},
      made.ids, id_key);
  queue_for_keys(server, {sql_text{"DELETE t"}, "outbox"}, made.ids, id_key);
}

inline void queue(connection& server, const change::delete_queued& made) {
  queue_for_keys(server, {sql_text{"DELETE t"}, "event_queues"}, made.ids, id_key);
}

inline void queue(connection& server, query::consumers /*asked*/, std::set<std::string>& found) {
  server.queue("SELECT name FROM event_consumers", [&](fields& f) { found.insert(f.text()); });
}

inline void queue(connection& server, const change::insert_consumer& made) {
  server.queue(sql_text{"INSERT INTO event_consumers (name) VALUES "}.row(made.name));
}

inline void queue(connection& server, const change::delete_consumer& made) {
  server.queue(sql_text{"DELETE FROM event_consumers WHERE name = "} << made.name);
}

}  // namespace bursar::persistence::mysql
