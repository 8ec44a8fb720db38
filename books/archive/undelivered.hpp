#pragma once

#include "books/store.hpp"

namespace bursar::books {

/// Each account's first row whose event some consumer has yet to take, for a walk through the accounts in
/// order. It knows of a bounded number at a time, and reads the queues again when the walk has passed those.
class undelivered_events {
 public:
  explicit undelivered_events(std::size_t max_accounts = 200'000) : max_accounts_(max_accounts) {}

  /// Inside a snapshot: learns of the accounts from `first` on. Returns the end of those that it knows.
  account_bound catch_up(store&, const std::string& first);

  /// Empty for none. The event may have been delivered since.
  [[nodiscard]] std::optional<economy::sequence_number> first_of(const std::string& account) const;

 private:
  /// Returns the last id.
  std::int64_t read_queue(store&, const std::string& consumer, std::int64_t after, const std::string& first);

  std::size_t max_accounts_;
  std::map<std::string, economy::sequence_number> first_rows_;
  account_bound end_;
  /// By consumer. A queue's ids commit in order, unlike the outbox's.
  std::map<std::string, std::int64_t> read_to_;
};

}  // namespace bursar::books
