#pragma once

#include "actors/context.hpp"
#include "actors/prefetch.hpp"
#include "codec/stored.hpp"

namespace bursar::actors {

/// An account's last few rows that have a key, so that a prompt resend needs no database.
class recent_results {
 public:
  /// Adds a row that has a key, and keeps the newest `capacity`, which is at least 1.
  void remember(const codec::row&, std::size_t capacity);

  /// Null if it isn't here, which says nothing about the database.
  [[nodiscard]] economy::facts::found recall(const request&) const;

  void prefetch() const { actors::prefetch(oldest_first_.data(), oldest_first_.size() * sizeof(packed_row)); }

 private:
  struct packed_row {
    std::size_t key_hash = 0;
    std::string bytes;
  };

  std::vector<packed_row> oldest_first_;
};

/// What an engine knows of an account. Whoever has it may decide for that account.
struct wallet {
  std::string id;
  /// As committed. Empty until it is loaded.
  std::optional<economy::account_state> state{};
  /// As in its row.
  std::string recent_balances{};
  std::string recent_made{};
  /// The last repair before it was loaded.
  persistence::repair_stamp repair{};
  recent_results recent{};
  /// For a round that it hosts. It falls if their rows are too large to load together, and rises with each
  /// round.
  std::size_t max_calls = std::numeric_limits<std::size_t>::max();
  /// Since when every write of it has met a lock that another session holds.
  std::optional<instant> locked_since{};
  /// Likewise, a lock that is no engine's write.
  std::optional<instant> locked_from_outside_since{};

  /// What a round is sure to read.
  void prefetch() const {
    constexpr std::size_t max_balances = 32;
    recent.prefetch();
    actors::prefetch(recent_balances.data(), recent_balances.size());
    if (!state || state->balances.empty()) return;
    const auto& first = *state->balances.begin();
    actors::prefetch(&first, std::min(state->balances.size(), max_balances) * sizeof first);
  }
};

}  // namespace bursar::actors
