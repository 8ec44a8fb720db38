#pragma once

#include "persistence/store/store.hpp"

namespace bursar::persistence {

using archived_key_map = std::map<account_key, economy::archived_key>;

/// Inside a unit of work: those of the keys that are archived.
later<archived_key_map> ask_archived_keys(store&, std::vector<account_key>);

/// The rows that an entry of an import adds.
std::vector<archived_key_row> imported_keys_of(const economy::entry&);

}  // namespace bursar::persistence
