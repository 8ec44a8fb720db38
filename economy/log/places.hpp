// Where the rows of one transaction are, as its id tells.
#pragma once

#include "economy/log/entry.hpp"

namespace bursar::economy {

/// That of the request's own account.
position own_place(const entry& any_side);

/// Every side, its own first. Only the own entry of a trade's refund knows them.
std::vector<position> places_of(const entry& own);

/// For a step: its batch's own entry.
std::optional<position> batch_place(const entry&);

}  // namespace bursar::economy
