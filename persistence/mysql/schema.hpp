#pragma once

#include "metrics/log.hpp"
#include "persistence/mysql/connection.hpp"
#include "persistence/store/tables.hpp"

namespace bursar::persistence::mysql {

/// A server may take hours to rebuild a table.
inline constexpr timeouts migration_timeouts{std::chrono::hours{24}, std::chrono::seconds{30}};

struct schema_state {
  bool has_database = false;
  /// 0 if the database has no schema.
  std::int64_t version = 0;
  /// Empty before schema 3.
  property_map properties{};

  /// Whether it needs an upgrade, or the rest of one.
  [[nodiscard]] bool is_outdated() const;
};

/// Throws `error`, with the way on, for a database that `is_outdated`.
[[noreturn]] void refuse_outdated(const schema_state&, const std::string& name);

/// It changes nothing. Throws `error`, also for a schema of a later release.
schema_state read_schema(const server_address&, timeouts);

/// Makes the database if need be, and brings its schema up to date. In an upgrade, `convert` is called once
/// no earlier engine can write, and before any new one can start. Any number of processes may do so at once,
/// and one that was killed can go on. Throws `error`.
void migrate(const server_address&, const std::function<void()>& convert, metrics::log&);

bool is_own_schema(std::int64_t version);

/// Throws `store_error` if another release has migrated the database since it was opened.
void require_own_schema(std::int64_t version);

/// Makes the views again. A dump of one names its database, so a restore under another name needs
/// this.
void renew_views(const server_address&, metrics::log&);

}  // namespace bursar::persistence::mysql
