#pragma once

#include "metrics/log.hpp"
#include "persistence/mysql/connection.hpp"

namespace bursar::persistence::mysql {

/// Makes the database if need be, and brings its schema up to date. Any number of
/// processes may do so at once. Throws `error`, also for a schema of a later release.
void migrate(const server_address&, timeouts, metrics::log&);

/// An expression for `require_own_schema`.
inline constexpr const char* schema_version = "(SELECT MAX(version) FROM bursar_schema)";

bool is_own_schema(std::int64_t version);

/// Throws `store_error` if another release has migrated the database since it was opened.
void require_own_schema(std::int64_t version);

/// Makes the views again. A dump of one names its database, so a restore under another name needs
/// this.
void renew_views(const server_address&, metrics::log&);

}  // namespace bursar::persistence::mysql
