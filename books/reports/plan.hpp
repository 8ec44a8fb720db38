#pragma once

#include "books/reports/trace.hpp"

namespace bursar::books {

/// In the trace's snapshot: `economy::plan_recovery`, with keys, and with what each line must find unchanged.
/// Two plans that say the same have the same keys, until one is used.
std::vector<request> make_plan(store&, const traced_exploit&);

}  // namespace bursar::books
