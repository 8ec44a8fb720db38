#pragma once

#include "persistence/memory/memory_store.hpp"

namespace bursar::test {

/// No unit is refunded twice, no receipt has two owners at once, and all money is in the report.
void check_money(const std::shared_ptr<persistence::memory_database>&, const std::vector<economy::entry>&);

}  // namespace bursar::test
