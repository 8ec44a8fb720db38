#pragma once

#include "economy/trace/flow.hpp"

namespace bursar::economy {

struct planned_request {
  /// It has no key, operator or reason yet.
  bursar::request request;
  /// Tells it from the account's other requests in this plan.
  std::string subject;
};

/// What takes back all that is left, also from frozen accounts. A hold is released in one batch with
/// the taking of its units.
std::vector<planned_request> plan_recovery(const traced_shares&, const plan_basis&);

}  // namespace bursar::economy
