#pragma once

#include "persistence/environment.hpp"

namespace bursar::persistence {

/// A lock for work that one process must do at a time. It expires by the database's clock. Each call may
/// throw `store_error`.
class lease {
 public:
  lease(std::string name, std::chrono::milliseconds term, const environment&);

  /// Takes the lease if it is free, or renews it once a third of its term has passed. False if another holds
  /// it.
  bool keep(store&);

  /// Makes `writes` durable, unless another has held the lease since `keep`. A holder that was paused can't
  /// know that it has been replaced, so all that it writes must go through here.
  bool fenced(store&, const std::function<void()>& writes);

  /// Frees the lease, unless it has passed to another.
  void release(store&);

 private:
  std::string name_;
  std::chrono::milliseconds term_;
  const environment& shared_;
  holder_id holder_;
  /// Empty while it isn't held.
  std::optional<std::int64_t> token_;
  instant renew_at_{};
};

}  // namespace bursar::persistence
