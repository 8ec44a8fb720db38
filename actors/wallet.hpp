#pragma once

#include "actors/context.hpp"
#include "actors/prefetch.hpp"
#include "actors/recent_results.hpp"

namespace bursar::actors {

/// What an engine knows of an account. Whoever has it may decide for that account.
struct wallet {
  std::string id;
  /// As committed. Empty until it is loaded.
  std::optional<economy::account_state> state{};
  /// Those of its balances that `balances` lacks, from `codec::encode_unsaved`.
  std::string unsaved{};
  /// The last repair before it was loaded.
  persistence::repair_stamp repair{};
  recent_results recent{};
  /// Since when every write of it has met a lock that another session holds.
  std::optional<instant> locked_since{};
  /// Likewise, a lock that is no engine's write.
  std::optional<instant> locked_from_outside_since{};

  /// What a round is sure to read.
  void prefetch() const {
    constexpr std::size_t max_balances = 32;
    recent.prefetch();
    __builtin_prefetch(unsaved.data());
    if (!state || state->balances.empty()) return;
    const auto& first = *state->balances.begin();
    actors::prefetch(&first, std::min(state->balances.size(), max_balances) * sizeof first);
  }
};

}  // namespace bursar::actors
