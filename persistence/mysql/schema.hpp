#pragma once

#include "metrics/log.hpp"
#include "persistence/mysql/connection.hpp"

namespace bursar::persistence::mysql {

/// Makes the database if need be, and brings its schema up to date. Any number of
/// processes may do so at once. Throws `error`, also for a schema of a later release.
void migrate(const server_address&, timeouts, metrics::log&);

/// Makes the view `ledger` again. A dump of it names its database, so a restore under another name needs
/// this.
void renew_view(const server_address&, metrics::log&);

}  // namespace bursar::persistence::mysql
