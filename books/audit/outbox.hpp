// The events in `outbox` and in the consumers' queues. What has been delivered leaves no trace, so a row that
// is missing can't be told.
#pragma once

#include <unordered_map>

#include "books/audit/findings.hpp"
#include "books/audit/suspects.hpp"
#include "books/store.hpp"

namespace bursar::books {

class outbox_check {
 public:
  /// Tells it that an account has rows up to this one, which spares it a read.
  void note_head(const std::string& account, economy::sequence_number);

  /// False once there is no more.
  bool check_next_page(store&, findings&, suspects&);

 private:
  static constexpr std::size_t page_rows = 64;
  static constexpr std::size_t max_heads = 250'000;

  /// By the account's hash.
  std::unordered_map<std::size_t, economy::sequence_number> heads_;
  /// Empty for `outbox`, which comes first.
  std::string consumer_;
  std::int64_t scanned_to_ = 0;
};

}  // namespace bursar::books
