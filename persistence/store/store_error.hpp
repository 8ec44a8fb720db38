#pragma once

#include <string>

#include <bursar/error.hpp>

namespace bursar::persistence {

/// After any of these but `in_doubt`, the transaction can never be committed.
enum class failure {
  /// An account's row isn't the one that a write builds on.
  stale,
  duplicate,
  deadlock,
  lock_wait_timeout,
  /// The server is unreachable, gone or read-only. A new connection may do better.
  connection,
  /// COMMIT was sent, and its answer is lost.
  in_doubt,
  other,
};

class store_error : public error {
 public:
  store_error(failure kind, const std::string& message) : error(message), kind_(kind) {}

  [[nodiscard]] failure kind() const { return kind_; }

 private:
  failure kind_;
};

/// A demoted primary still takes a privileged user's writes, and may hold commits that its successor lacks.
inline void require_writer(bool read_only) {
  if (read_only) throw store_error{failure::connection, "the database is read-only, or a replica"};
}

/// Whether it comes of another writer's row or of a deadlock.
inline bool is_a_race(const store_error& cause) {
  return cause.kind() == failure::stale || cause.kind() == failure::duplicate ||
         cause.kind() == failure::deadlock;
}

/// Runs a unit of work again, up to 100 times, for as long as it loses a race.
void try_while_racing(const auto& work) {
  constexpr int max_tries = 100;
  for (int tries = 1;; ++tries) {
    try {
      return work();
    } catch (const store_error& cause) {
      if (!is_a_race(cause) || tries == max_tries) throw;
    }
  }
}

/// The same, and also after a lock wait, for as long as the server takes to end the session of a process that
/// froze with the lock.
void try_patiently(const auto& work) {
  constexpr int max_lock_waits = 8;
  for (int waits = 1;; ++waits) {
    try {
      return try_while_racing(work);
    } catch (const store_error& cause) {
      if (cause.kind() != failure::lock_wait_timeout || waits == max_lock_waits) throw;
    }
  }
}

}  // namespace bursar::persistence
