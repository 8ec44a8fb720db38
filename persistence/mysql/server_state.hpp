// What can change on a server under a running engine, and so is asked again with every load and every commit.
#pragma once

#include "persistence/mysql/connection.hpp"
#include "persistence/store/tables.hpp"

namespace bursar::persistence::mysql {

struct server_state : survey {
  std::int64_t schema = 0;
};

/// Whether the database has this release's tables. Without them the `schema` and the stamps are 0.
enum class tables { exist, may_be_missing };

/// It takes no round trip of its own.
later<server_state> ask_state(connection&, tables);

/// Throws `store_error` if the server is read-only, is a replica, or could lose a commit.
void require_safe_writer(const server_state&);

}  // namespace bursar::persistence::mysql
