#pragma once

#include "persistence/jobs/jobs.hpp"

namespace bursar::persistence {

/// Gives each load its verdict, from one snapshot. One whose rows can't be decoded fails alone. If it throws
/// `error`, some are left without.
void run_loads(store&, catalog_cache&, std::span<const job_ptr>);

}  // namespace bursar::persistence
