// An account's state in its portable form. Its tables and its log give the rest.
#pragma once

#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// What its marks and its balances say. Its items and its paid lots are missing.
portable::account portable_state(const account_view&, const catalog&);

/// Adds what a `move_out` took.
void add_departed(const entry&, portable::account&);

/// For the entry that opened it.
portable::hold portable_hold(const entry&);

void add_key(portable::key, portable::account&, const catalog&);

/// Whether the entry claims a receipt, or is a store's notice.
bool bears_on_a_receipt(const entry&, const catalog&);

struct portable_receipts {
  std::vector<portable::receipt> paid{};
  /// Of sources that nobody has, if they are in the account.
  std::vector<chargeback> notices{};
};

/// Of these sources, for the request's account and those that were merged into it. What a cart gave to others
/// counts as the account's. It is `unavailable` if a row is missing.
std::variant<portable_receipts, result> find_portable_receipts(std::span<const std::string> sources,
                                                               const situation&);

}  // namespace bursar::economy
