// What a new catalog may change, and what it inherits.
#pragma once

#include "economy/catalog/catalog.hpp"

namespace bursar::economy {

/// Why `next` can't be published after `current`.
fault succession_fault(const catalog& current, const catalog& next);

/// `next` as it is published after `current`. If it says nothing new, that is `current` itself.
catalog succeed(const catalog& current, catalog next);

}  // namespace bursar::economy
