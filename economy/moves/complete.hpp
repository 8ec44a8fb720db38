#pragma once

#include "economy/catalog/catalog.hpp"
#include "economy/log/portable.hpp"

namespace bursar::economy {

/// Fills in what a file may leave out, and numbers the lots from 1 in their order. An export does it too, and
/// doing it again changes nothing. So an account is exported just as it was imported.
void complete(portable::account&, const catalog&);

}  // namespace bursar::economy
