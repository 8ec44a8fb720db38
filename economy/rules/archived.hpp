// What the rules answer where an entry that they need has been archived.
#pragma once

#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// For a resend: the first outcome, with none of its details.
result archived_replay(error_code first, const situation&);

/// Whether the account has archived a row at which this transaction may have been.
bool may_be_archived(const std::string& transaction, const account_view&);

/// `invalid`, for a request that needs the account's archived entries.
result in_the_archive(const account_view&, const situation&);

/// For a row that another names, and that isn't there: the same, or else `missing_row`.
result absent_row(const position&, const situation&);

}  // namespace bursar::economy
