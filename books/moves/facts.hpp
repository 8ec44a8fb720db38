#pragma once

#include "books/store.hpp"
#include "economy/draft.hpp"

namespace bursar::books {

/// Inside a snapshot: the accounts' states, with those of the accounts that were merged into them. One that
/// has never been used is empty. Throws `error`.
std::map<std::string, economy::account_state> read_states(store&, std::span<const std::string> accounts);

/// Inside a snapshot: calls `work` again and again, each time with the keys, claims and rows that it has
/// asked its draft for, until it asks for no more. Any other account seems unused. Throws `error`.
void with_facts(store&, const std::map<std::string, economy::account_state>&,
                const std::function<void(economy::draft&)>& work);

}  // namespace bursar::books
