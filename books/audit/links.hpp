// A transaction between accounts, and a batch, have several rows. All must be there, or none.
#pragma once

#include "books/audit/findings.hpp"
#include "books/audit/suspects.hpp"
#include "books/store.hpp"

namespace bursar::books {

bool has_links(const economy::entry&);

/// `page` is rows of the same snapshot, in key order, which needn't be read again. The rows at both ends of a
/// broken link become suspects.
std::vector<row_fault> check_links(store&, std::span<const economy::entry>, std::span<const codec::row> page,
                                   suspects&);

}  // namespace bursar::books
