#pragma once

#include <limits>
#include <map>

#include "economy/catalog/catalog.hpp"
#include "economy/log/account.hpp"

namespace bursar::books {

/// Rows that are lost, or that other accounts or the outbox contradict. An account whose last rows are lost
/// looks whole by itself, and a repair that trusted it would undo only its side of a transfer.
class suspects {
 public:
  void add(const economy::position& row) {
    auto& last = last_rows_[row.account];
    last = std::max(last, row.sequence);
    if (last_rows_.size() <= max_accounts) return;
    last_rows_.clear();
    covers_all_ = true;
  }

  /// 0 for none.
  [[nodiscard]] economy::sequence_number last_row_of(const std::string& account) const {
    if (covers_all_) return std::numeric_limits<economy::sequence_number>::max();
    const auto* last = economy::find(last_rows_, account);
    return last != nullptr ? *last : 0;
  }

  void note_acceptance(const economy::position& row) {
    if (acceptances_.size() < max_accounts) acceptances_[row.account] = row.sequence;
  }

  /// Whether an operator has accepted whatever is wrong with this row.
  [[nodiscard]] bool is_accepted(const economy::position& row) const {
    const auto last = accepted_at(row.account);
    return last != 0 && row.sequence <= last;
  }

  /// Whether a table may be rebuilt from this row.
  [[nodiscard]] bool trusts(const economy::position& row) const {
    return !is_accepted(row) && last_row_of(row.account) <= accepted_at(row.account);
  }

 private:
  [[nodiscard]] economy::sequence_number accepted_at(const std::string& account) const {
    const auto* last = economy::find(acceptances_, account);
    return last != nullptr ? *last : 0;
  }

  static constexpr std::size_t max_accounts = 100'000;

  std::map<std::string, economy::sequence_number> last_rows_;
  std::map<std::string, economy::sequence_number> acceptances_;
  bool covers_all_ = false;
};

}  // namespace bursar::books
