#pragma once

#include "persistence/store/store.hpp"

namespace bursar::persistence {

/// A page of the account with this row, newest first. Its cost hardly grows with the refusals that
/// it leaves out, though no index knows them. With refusals, it may be cut short by the rows of batches,
/// and with a filter by those that don't pass.
/// Throws `error`.
economy::page_of<codec::row> read_history(store&, const account_row&, const economy::page&);

/// The same from one statement, for an account whose last row has this sequence. Empty if the page isn't
/// found among the newest rows.
later<std::optional<economy::page_of<codec::row>>> read_recent_history(store&, economy::sequence_number last,
                                                                       economy::page);

}  // namespace bursar::persistence
