#pragma once

#include "persistence/mysql/connection.hpp"

namespace bursar::persistence::mysql {

/// Makes or replaces `ledger` and `current_balances`, on the latest schema.
void make_views(connection&);

}  // namespace bursar::persistence::mysql
