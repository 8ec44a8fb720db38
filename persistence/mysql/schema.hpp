#pragma once

#include "metrics/log.hpp"
#include "persistence/mysql/connection.hpp"

namespace bursar::persistence::mysql {

/// Makes the database if need be, brings its schema up to date and returns the version. Any number of
/// processes may do so at once. Throws `error`, also for a schema of a later release.
std::int64_t migrate(const server_address&, timeouts);

/// Warns of each server setting under which a crash can lose an acknowledged write.
void check_durability(const server_address&, timeouts, metrics::log&);

}  // namespace bursar::persistence::mysql
