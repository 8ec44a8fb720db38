// What a new catalog may change, and what it inherits.
#pragma once

#include <functional>

#include "economy/catalog/catalog.hpp"

namespace bursar::economy {

using publication_clock = std::function<timestamp()>;

/// Why `next` can't be published after `current`.
fault succession_fault(const catalog& current, const catalog& next, const publication_clock& now);

/// `next` as it is published after `current`. If it says nothing new, that is `current` itself.
catalog succeed(const catalog& current, catalog next, const publication_clock& now);

/// Whether publishing `next` would change nothing.
bool says_the_same(const catalog& current, const catalog& next);

}  // namespace bursar::economy
