// An asset with `becomes` turns into others once it has expired.
#pragma once

#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// Records an `expire` for each such asset that the account has, has on hold or owes.
void convert_expired(const std::string& account, const situation&);

/// An earlier entry as if it had moved what its assets have become. So whatever undoes it takes and returns
/// those. What a pool drew stays as it was, since its parts may no longer be worth the same.
entry in_todays_assets(entry, const situation&);

}  // namespace bursar::economy
