// A notice gives a total, and only the latest counts. So the books end the same in whatever order the notices
// and the claim arrive, and however often.
//
// Each notice that is later than the last is stored, even if it moves nothing, or an older one could undo it.
// One that moves nothing is a batch of no steps, so it has no version, no event and no line in a history.
#pragma once

#include "economy/rules/receipts/sources.hpp"

namespace bursar::economy {

/// The request as it runs: in the home of the account that took its source, or else in `notices_account`.
std::shared_ptr<const request> follow_source(const situation&);

/// For a claim of a source that the store has wholly refunded.
refusal charged_back(const std::string& source);

/// After the request's entries: takes back what earlier notices have refunded of the receipts that it
/// claimed. Anything that it returns must be the request's outcome instead.
std::optional<outcome> honour_early_notices(const situation&);

/// Makes the result of a request net of what that took back. `own` is the request's entry.
void deduct_early_notices(const entry& own, result&, const situation&);

}  // namespace bursar::economy
