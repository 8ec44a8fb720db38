#pragma once

#include <condition_variable>
#include <thread>

#include <bursar/engine.hpp>

#include "persistence/environment.hpp"

namespace bursar::http {

/// Keeps finding out whether an engine could commit, on a thread and a connection of its own. So a probe is
/// answered at once, and a caller without a token causes no work for the database.
class readiness {
 public:
  /// Returns once it has its first answer. The engine must outlive it.
  explicit readiness(const engine&);

  /// Why it couldn't commit. Anyone may read this, so it names no host and no user. Thread-safe.
  [[nodiscard]] economy::fault fault() const;

 private:
  void look();
  economy::fault find_fault();

  persistence::environment& shared_;
  std::unique_ptr<persistence::store> db_;
  /// Its own, so that it waits for no other gateway.
  std::string lease_name_;
  mutable std::mutex mutex_;
  economy::fault fault_;
  persistence::instant looked_at_;
  std::condition_variable_any pause_;
  std::jthread thread_;
};

}  // namespace bursar::http
