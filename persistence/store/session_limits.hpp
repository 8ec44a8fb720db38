// How long a connection may be silent.
#pragma once

#include <chrono>

namespace bursar::persistence {

/// The server ends a session that is silent for this long, which frees the locks of a process that has frozen
/// or vanished. It is half the default deadline, so that the requests that waited for them still succeed.
inline constexpr std::chrono::seconds session_idle_limit{5};

/// For `isolation::patient_snapshot`.
inline constexpr std::chrono::seconds patient_idle_limit{600};

/// Whoever keeps a connection uses it at least this often.
inline constexpr std::chrono::seconds longest_rest{2};

static_assert(2 * longest_rest < session_idle_limit);

}  // namespace bursar::persistence
