#pragma once

#include "economy/trace/flow.hpp"
#include "persistence/store/store.hpp"

namespace bursar::persistence {

/// Some transactions of one account.
struct trace_origin {
  std::string account;
  std::set<std::string> transactions;
};

/// Inside a snapshot: where what they gave has gone by `now`. It reads only the accounts that it reaches, and
/// tells `reached` their number. Throws `error`.
economy::traced_shares trace_units(store&, const trace_origin&, timestamp now,
                                   const std::function<void(std::size_t)>& reached);

/// In the same snapshot: `economy::plan_recovery`, with keys. Plans for one origin give a request the same
/// key until it is used, so of those that were made side by side, only one takes anything.
std::vector<request> plan_with_keys(store&, const trace_origin&, const economy::traced_shares&);

}  // namespace bursar::persistence
