#pragma once

#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// Takes out of a result its draws, and each id that the request's own entries have made. Call it while the
/// draft still has those.
void show_as_dry_run(result&, const situation&);

}  // namespace bursar::economy
