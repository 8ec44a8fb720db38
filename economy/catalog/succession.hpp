// What a new catalog may change, and what it inherits. In each call, `now` is when it takes effect.
#pragma once

#include "economy/catalog/catalog.hpp"

namespace bursar::economy {

/// Why `next` can't be published after `current`.
std::vector<std::string> succession_faults(const catalog& current, const catalog& next, timestamp now);

/// `next` as it is published after `current`, but with that one's version and without its index. If it says
/// nothing new, that is `current` itself.
catalog succeed(const catalog& current, catalog next, timestamp now);

/// Whether publishing `next` would change nothing.
bool says_the_same(const catalog& current, const catalog& next);

/// The terms of `earlier`, as far as they can follow `current`. The assets that came later stay, and so does
/// each that has since expired or become paid.
catalog reverted(const catalog& current, catalog earlier, timestamp now);

}  // namespace bursar::economy
