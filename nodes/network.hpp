// What nodes and clients share. They send each other `(call_atom, id, bytes)`, with no CAF request: one
// actor's open requests cost quadratic time, and a dead peer fails none of them.
#pragma once

#include <caf/atom.hpp>

#include <bursar/nodes.hpp>

#include "actors/private_system.hpp"
#include "metrics/log.hpp"

namespace bursar::nodes {

/// A client may add a fourth element, `sender::let_through`, once some node has told it of a culprit.
using call_atom = caf::atom_constant<caf::atom("bursar")>;

/// With `(hello_atom)` a client promises to answer each `unavailable` or `unknown` with `(heard_atom, id)`.
/// In between, the node turns away what it sends for those accounts. A node of release 1.0 drops both.
using hello_atom = caf::atom_constant<caf::atom("hello")>;
using heard_atom = caf::atom_constant<caf::atom("heard")>;
/// After its hello, a client may say `(paced_atom)`: see `sender::paces_itself`.
using paced_atom = caf::atom_constant<caf::atom("paced")>;

inline bool is_set(const tls_files& tls) {
  return !tls.certificate.empty() || !tls.key.empty() || !tls.ca.empty();
}

/// An actor system that can talk to peers, and drops one that has been silent for 3 s. Throws
/// `settings_error` unless the files are all absent or all usable.
std::unique_ptr<actors::private_system> networked_system(const tls_files&);

/// From now on, the system says in `log` when it can't take connections. The log must outlive it.
void report_to(actors::private_system&, metrics::log& log);

}  // namespace bursar::nodes
