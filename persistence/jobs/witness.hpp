#pragma once

#include "persistence/store/store.hpp"

namespace bursar::persistence {

/// Whether the COMMIT in doubt that would store this row was made. The answer is final. If it throws
/// `store_error`, that is still open.
bool has_landed(store&, const codec::row& witness);

}  // namespace bursar::persistence
