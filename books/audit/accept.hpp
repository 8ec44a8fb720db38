// The way out of damage that no repair can mend.
#pragma once

#include "books/store.hpp"

namespace bursar::books {

struct acceptance {
  std::string account;
  std::string operator_name;
  std::string reason;
};

/// Adds an `adjust` that makes the account's ledger sum to its balances, and after which the audit passes
/// over the damage to its earlier rows. The other tables stay as they are, but a balance of a unique asset
/// becomes the count of its items. Throws `error`.
economy::entry accept_damage(const store_factory&, const acceptance&, timestamp now, bool with_event);

}  // namespace bursar::books
