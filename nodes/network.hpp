// What nodes and clients share. A call and its reply are plain messages, with no CAF request: one actor's
// open requests cost quadratic time, and a dead peer fails none of them.
#pragma once

#include <caf/atom.hpp>

#include <bursar/nodes.hpp>

#include "actors/private_system.hpp"
#include "metrics/log.hpp"

namespace bursar::nodes {

/// A client starts with the request `(hello_atom, own_release)`, and the node answers with its own release.
/// They go on only if the two are the same.
using hello_atom = caf::atom_constant<caf::atom("hello")>;
inline constexpr const char* own_release = "Bursar " BURSAR_RELEASE;

/// A call is `(call_atom, id, bytes, follows_in, paces_itself)`, the last two as in `actors::sender`. Its
/// reply is `(call_atom, id, bytes)`.
using call_atom = caf::atom_constant<caf::atom("bursar")>;

/// A client answers each `unavailable` or `unknown` with `(heard_atom, id)`. In between, the node turns away
/// what the client sends for those accounts.
using heard_atom = caf::atom_constant<caf::atom("heard")>;

/// Why a client and a node can't work together. A release that gave no name is an earlier one.
std::string release_mismatch(std::string_view client, std::string_view node);

inline bool is_set(const tls_files& tls) {
  return !tls.certificate.empty() || !tls.key.empty() || !tls.ca.empty();
}

/// An actor system that can talk to peers, and drops one that has been silent for 3 s. Throws
/// `settings_error` unless the files are all absent or all usable.
std::unique_ptr<actors::private_system> networked_system(const tls_files&);

/// From now on, the system says in `log` when it can't take connections. The log must outlive it.
void report_to(actors::private_system&, metrics::log& log);

}  // namespace bursar::nodes
