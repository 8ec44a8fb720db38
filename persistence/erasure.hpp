#pragma once

#include "persistence/store/store.hpp"

namespace bursar::persistence {

/// Removes the reason and the metadata from every copy of every transaction that involves the account, and
/// returns how many rows it changed. It is safe beside engines, and can be run again. `passed` hears how many
/// rows of the table it has searched. Throws `error`.
std::int64_t erase_free_text(store&, const std::string& account,
                             const std::function<void(std::int64_t)>& passed);

}  // namespace bursar::persistence
