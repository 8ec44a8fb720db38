// A closed account keeps its log, and a mark that says where its goods went. So a refund reads the original
// there, and takes from the account's home.
#pragma once

#include "economy/rules/rules.hpp"

namespace bursar::economy {

bool is_closed(const account_view&);
/// Its import has begun, and isn't finished.
bool is_arriving(const account_view&);
/// Neither of those. Time writes only to such an account.
bool is_open(const account_view&);

/// The account itself or, after merges, the last of their chain. That one is closed if it has been exported.
const account_view& home_of(const std::string& account, const situation&);

/// Those that were merged into it, directly or not.
std::vector<std::string> merged_into(const account_view&);
/// Those, and last the account itself.
std::vector<std::string> family_of(const account_view&);

refusal account_closed(const std::string& id, const situation&);

/// That for a write that names a closed account, and `unavailable` while one is being imported.
std::optional<outcome> check_open(const situation&);

/// An entry as a refund needs it: `as_first_given`, `in_todays_assets`, and with the slots that its lots have
/// in `home`. One that didn't get there has `new_slot`.
entry as_it_stands(const entry&, const std::string& home, const situation&);

/// The same for lots of an account.
void move_slots(paid_lots&, const std::string& asset, const std::string& account, const std::string& home,
                const situation&);

}  // namespace bursar::economy
