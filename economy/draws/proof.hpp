#pragma once

#include "economy/draws/roll.hpp"
#include "economy/log/entry.hpp"

namespace bursar::economy {

/// Only what `draws_fault` reads.
catalog part_that_draws(catalog);

/// Rolls an entry's draws again, by the catalog and the secret of its time. Says how they, the counts
/// that they left, or the ledger lines differ.
fault draws_fault(const entry&, const catalog&, const std::string& secret, const account_changes& before);

}  // namespace bursar::economy
