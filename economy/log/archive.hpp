// What the rules know of entries that have been moved out of the database.
#pragma once

#include <string>

#include <bursar/result.hpp>

#include "economy/log/position.hpp"

namespace bursar::economy {

/// The last of an account's entries that is archived. Of those up to it, the database keeps only the few that
/// receipts and open holds need.
struct archive_end {
  /// 0 if none is.
  sequence_number sequence = 0;
  std::int64_t version = 0;
  /// They are all dated earlier.
  timestamp before{};
  auto operator<=>(const archive_end&) const = default;
};

/// Digests of a request, which say the same as `repeats`.
struct fingerprint {
  static constexpr std::size_t order_bytes = 8;
  static constexpr std::size_t operators_bytes = 4;

  /// Empty if the request isn't known. Any then repeats it.
  std::string order{};
  /// Empty if it names none.
  std::string operators{};
  bool operator==(const fingerprint&) const = default;

  [[nodiscard]] bool is_repeated_by(const fingerprint& again) const {
    return (order.empty() || order == again.order) &&
           (operators.empty() || again.operators.empty() || operators == again.operators);
  }
};

/// All that the database keeps of a key whose entry is archived, or in another database.
struct archived_key {
  fingerprint request{};
  /// Of a refusal.
  error_code error = error_code::none;
  bool operator==(const archived_key&) const = default;
};

}  // namespace bursar::economy
