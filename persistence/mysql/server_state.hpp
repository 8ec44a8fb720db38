// What can change on a server under a running engine, and so is asked again with every load and every commit.
#pragma once

#include "persistence/mysql/connection.hpp"
#include "persistence/store/tables.hpp"

namespace bursar::persistence::mysql {

struct server_state : survey {
  std::int64_t schema = 0;
  /// All that could lose a commit, such as "sync_binlog is 0, not 1". The `risk` names the first.
  std::vector<std::string> risky_settings{};
};

/// A statement, and each table in it, takes a lone write about 2% longer. So one may do less, and more.
struct state_question {
  /// Without this release's tables, the `schema` and the stamps are 0.
  bool has_tables = true;
  /// Otherwise the database is taken to be for no rehearsal.
  bool asks_for_rehearsal = true;
  /// See `require_row_count`.
  std::optional<std::size_t> row_count{};
};

/// These take no round trip of their own. The whole state takes two statements, which may be sent apart.
later<server_state> ask_all_but_sources(connection&, state_question);
later<server_state> ask_sources(connection&, later<server_state> the_rest);
later<server_state> ask_state(connection&, state_question = {});

/// Reads the ROW_COUNT() of the statement before, and throws `failure::stale` if it is another.
void require_row_count(fields&, std::size_t expected);

/// Throws `store_error` if the server is read-only, is a replica, or could lose a commit.
void require_safe_writer(const server_state&);

}  // namespace bursar::persistence::mysql
