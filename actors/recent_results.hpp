#pragma once

#include <string>
#include <vector>

#include "actors/prefetch.hpp"
#include "codec/stored.hpp"
#include "economy/facts.hpp"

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

}  // namespace bursar::actors
