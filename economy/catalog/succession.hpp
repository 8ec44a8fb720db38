// What a new catalog may change, and what it inherits. In each call, `now` is when it takes effect.
#pragma once

#include "economy/catalog/catalog.hpp"

namespace bursar::economy {

/// `next` as it is published after `current`, but with that one's version and without its index. If it says
/// nothing new, that is `current` itself.
catalog succeed(const catalog& current, catalog next, timestamp now);

/// Why `next`, as `succeed` gives it, can't be published after `current`.
std::vector<std::string> succession_faults(const catalog& current, const catalog& next, timestamp now);

/// Whether publishing `next` would change nothing.
bool says_the_same(const catalog& current, const catalog& next);

/// Those that a revert to `earlier` leaves as they are: each that came later or has since expired or become
/// paid, and each that one of those could no longer turn into.
std::set<std::string> assets_kept(const catalog& current, const catalog& earlier, timestamp now);

/// The terms of `earlier`, as far as they can follow `current`.
catalog reverted(const catalog& current, catalog earlier, timestamp now);

}  // namespace bursar::economy
