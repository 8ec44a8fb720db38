#pragma once

#include "metrics/log.hpp"
#include "persistence/mysql/connection.hpp"

namespace bursar::persistence::mysql {

/// Makes or replaces `ledger` and `current_balances`, on the latest schema.
void make_views(connection&, metrics::log&);

}  // namespace bursar::persistence::mysql
