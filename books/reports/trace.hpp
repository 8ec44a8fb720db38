#pragma once

#include "books/store.hpp"
#include "economy/trace/flow.hpp"
#include "persistence/sifting.hpp"

namespace bursar::books {

/// Some transactions of one account.
struct trace_origin {
  std::string account;
  std::set<std::string> transactions;
};

/// Inside a snapshot: the account's transactions of that cause, as the totals name it, that gave it something
/// in the period. Throws `error` if there are none, or too many.
std::set<std::string> transactions_of_cause(store&, const std::string& account, const std::string& cause,
                                            persistence::report_period);

struct traced_exploit {
  economy::traced_shares shares{};
  /// The entries in which those transactions gave something.
  std::vector<economy::entry> origins{};
  /// The ids of plans for other transactions that took marked units. The shares are of their transactions
  /// too, since the units of the two can't be told apart.
  std::set<std::int64_t> plans_met{};
  std::size_t transactions_added = 0;
};

/// Inside a snapshot: where what they gave has gone by `now`. It reads only the accounts that it reaches, and
/// tells `reached` their number. Throws `error`.
traced_exploit trace_units(store&, const trace_origin&, timestamp now,
                           const std::function<void(std::size_t)>& reached);

}  // namespace bursar::books
