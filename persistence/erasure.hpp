#pragma once

#include "persistence/store/store.hpp"

namespace bursar::persistence {

struct erasure_report {
  std::int64_t own_rows = 0;
  /// In any account.
  std::int64_t rows_changed = 0;
};

/// Removes the reason and the metadata from every copy of every transaction that involves the account.
/// It is safe beside engines, and can be run again. `passed` hears how many
/// rows of the table it has searched. Throws `error`.
erasure_report erase_free_text(store&, const std::string& account,
                               const std::function<void(std::int64_t)>& passed);

}  // namespace bursar::persistence
