// The textbook recipe: one transaction for each purchase, with prepared statements and a thread a connection.
#pragma once

#include "bench/measure.hpp"

namespace bursar::bench {

enum class locking { conditional_update, select_for_update, version_column, redis_lock };

/// Makes the recipe's tables and funds the accounts.
void set_up_recipe(const testbed&);

/// Each connection sends its next request when the last is done. Checks the books afterwards.
measurement run_recipe(const testbed&, workload, locking, std::size_t connections);

}  // namespace bursar::bench
