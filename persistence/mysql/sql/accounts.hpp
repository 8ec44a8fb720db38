// The SQL that compares, sets and locks the rows of `accounts`.
#pragma once

#include <algorithm>

#include "persistence/mysql/server_state.hpp"
#include "persistence/mysql/sql/keyed_tables.hpp"
#include "persistence/store/changes.hpp"

namespace bursar::persistence::mysql {

// An upsert is the one statement that gives many rows values of their own without a temporary table. It has
// no WHERE, so a comparison that fails assigns NULL to a column that takes none, which fails the statement.
//
// `writes` rises each time, so that a cluster sees a write even where nothing else changes.
inline void queue_upsert(connection& server, list_of<account_write> writes, const char* condition,
                         const auto& writes_value, const std::function<void(std::size_t)>& after = {}) {
  // A game without ceilings sends no such column.
  const bool has_made = std::ranges::any_of(writes, &account_write::sets_made);
  const auto head = sql_text{"INSERT INTO accounts (writes, account, nonce, sequence, version, time_ms, "}
                    << (has_made ? "recent_made, " : "") << "recent_balances) VALUES ";
  server.queue_list(
      head.str().c_str(), writes,
      [&](sql_text& sql, const account_write* each) {
        const auto& row = each->row;
        sql << "(" << writes_value(*each) << "," << stored{row.account} << "," << row.head.nonce << ","
            << row.head.sequence << "," << row.version << "," << row.time << ",";
        if (has_made) sql << stored{row.recent_made} << ",";
        sql << stored{row.recent_balances} << ")";
      },
      sql_text{" ON DUPLICATE KEY UPDATE writes = IF("}
          << condition
          << ", writes + 1, NULL), nonce = VALUES(nonce), sequence = VALUES(sequence), version = "
             "VALUES(version), time_ms = VALUES(time_ms), recent_balances = VALUES(recent_balances)"
          << (has_made ? ", recent_made = VALUES(recent_made)" : ""),
      {}, after);
}

/// `queue_last_count` must queue a statement that fails unless ROW_COUNT() is the number that it is given.
inline void queue_compare_and_set(connection& server, list_of<account_write> writes,
                                  const std::function<void(std::size_t)>& queue_last_count) {
  std::vector<const account_write*> first_writes;
  std::vector<const account_write*> later_writes;
  for (const auto* each : writes) (each->basis.sequence == 0 ? first_writes : later_writes).push_back(each);
  queue_upsert(server, first_writes, "sequence = 0", [](const account_write& /*each*/) { return 1; });
  // These rows exist, so the value that would start `writes` is free to carry the head that is expected.
  const auto expected = [](const account_write& each) {
    return static_cast<std::int64_t>(each.basis.nonce) ^ each.basis.sequence;
  };
  // An update counts as two rows. One that was inserted instead shows that the database has gone back.
  auto left = later_writes.size();
  queue_upsert(
      server, later_writes, "nonce ^ sequence ^ VALUES(writes) = 0", expected, [&](std::size_t rows) {
        if ((left -= rows) == 0) return queue_last_count(2 * rows);
        server.queue("SELECT ROW_COUNT()", [rows](fields& count) { require_row_count(count, 2 * rows); });
      });
}

inline void queue(connection& server, const change::lock_accounts& made) {
  server.queue_list(
      "INSERT INTO accounts (account, nonce, sequence, version, time_ms, recent_balances) VALUES ",
      made.accounts,
      [](sql_text& sql, const std::string& account) { sql.row(account, 0, 0, 0, timestamp::min(), "''"); },
      sql_text{" ON DUPLICATE KEY UPDATE writes = writes + 1"});
}

inline void queue(connection& server, const query::account_writes& asked,
                  std::map<std::string, std::int64_t>& found) {
  queue_for_owners(server, sql_text{"SELECT t.account, t.writes"}, "accounts", "account", asked.accounts,
                   [&](fields& f) {
                     auto& writes = found[f.text()];
                     writes = f.number();
                   });
}

inline void queue(connection& server, const query::locked_accounts& asked, std::set<std::string>& found) {
  std::map<std::string, int> rows_skipped;
  const auto count_rows = [&](const char* locking, int each) {
    for (const auto* table : {"accounts", "saved_balances", "account_state"}) {
      queue_for_keys(server, {sql_text{"SELECT t.account"}, table, "PRIMARY", sql_text{locking}},
                     asked.accounts, account_key_of, [&](fields& f) { rows_skipped[f.text()] += each; });
    }
    server.acknowledge().get();
  };
  // MySQL must be told to leave the list out. MariaDB skips the comment.
  count_rows(" FOR UPDATE /*!80000 OF t */ SKIP LOCKED", -1);
  count_rows("", 1);
  for (const auto& [account, skipped] : rows_skipped) {
    if (skipped > 0) found.insert(account);
  }
}

}  // namespace bursar::persistence::mysql
