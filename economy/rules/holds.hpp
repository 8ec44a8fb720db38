#pragma once

#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// Records the release of a hold that has goods which a refund must take, unless it has ended. Like a lapse,
/// it has no key, and is dropped if the refund is refused.
void release_for_refund(const position& opened, const situation&);

/// Adds the record that opens a hold of the request's account, and the marks that follow from it. The hold
/// lapses no later than any of the items that the effects have, since a capture takes them all.
void open_hold_with(hold_record, effects&, const situation&);

/// By the account's marks alone.
bool has_lapsed_holds(const account_view&, timestamp now);

/// Records releases in the order in which the holds lapsed, until they make `most` of `draft::work_of_time`.
void release_lapsed_holds(const std::string& account, std::size_t most, const situation&);

}  // namespace bursar::economy
