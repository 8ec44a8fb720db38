#pragma once

#include "persistence/jobs/jobs.hpp"

namespace bursar::persistence {

/// Answers the loads from one snapshot, and gives each its verdict. One whose rows can't be decoded fails
/// alone. Throws `error` if none can be answered.
void run_loads(store&, catalog_cache&, std::span<const job_ptr>);

}  // namespace bursar::persistence
