// Gives each account of an earlier schema its row, from its last transaction.
#pragma once

#include "metrics/log.hpp"
#include "persistence/mysql/connection.hpp"

namespace bursar::persistence::mysql {

/// Goes on from the account that the property `place` names, a page in each transaction, and logs its
/// progress as `doing`. It stops once that property is gone, so it never writes beside an engine of this
/// release. Processes that run it at once share the pages.
void fill_accounts(connection&, const char* place, metrics::log&, std::string_view doing);

}  // namespace bursar::persistence::mysql
