#pragma once

#include "persistence/store/store.hpp"

namespace bursar::persistence {

/// A page of the account whose last row is `last`, newest first. Its cost hardly grows with the refusals that
/// it leaves out, though no index knows them. Throws `error`.
std::vector<codec::row> read_history(store&, const head_row& last, economy::page);

}  // namespace bursar::persistence
