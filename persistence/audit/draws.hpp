#pragma once

#include "persistence/audit/findings.hpp"
#include "persistence/store/store.hpp"

namespace bursar::persistence {

/// Rolls stored draws again.
class draw_check {
 public:
  /// What is wrong with an entry's draws. A lost catalog is named elsewhere, and a lost secret here, once.
  economy::fault check(store&, const economy::entry&, const economy::account_changes& before, findings&);

 private:
  /// Of the versions, their ids and their entries together.
  static constexpr std::size_t max_cached = 500'000;

  const std::optional<economy::catalog>& terms_of(store&, std::int64_t version);

  std::optional<std::string> secret_;
  std::map<std::int64_t, std::optional<economy::catalog>> versions_;
  std::size_t cached_ = 0;
};

}  // namespace bursar::persistence
