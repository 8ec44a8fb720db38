// An account's paid lots and debts, as its rows leave them.
#pragma once

#include "books/store.hpp"

namespace bursar::books {

/// It has all the open lots of its account in memory.
class lot_replay {
 public:
  lot_replay() = default;
  /// From `as_records`.
  lot_replay(const std::string& account, const std::vector<economy::paid_record>&);

  /// As a checkpoint has them.
  [[nodiscard]] std::vector<economy::paid_record> as_records() const;

  /// Says what is wrong with the entry's changes: each must follow from its lot, and together they must be
  /// what the account gained.
  economy::fault add(const economy::entry&);

  [[nodiscard]] const std::map<economy::lot_key, economy::paid_lot>& lots() const { return lots_; }

  /// By asset: what the lots have gained with no change to say so, since the last acceptance. That is where
  /// rows were lost, or built on an edited lot. Each is a change of no row.
  [[nodiscard]] std::map<std::string, std::vector<economy::lot_change>> unrecorded() const;

 private:
  void note_unrecorded(const std::string& asset, const economy::paid_lot&, amount sign);

  std::map<economy::lot_key, economy::paid_lot> lots_;
  /// By asset, currency and store.
  std::map<std::array<std::string, 3>, economy::lot_change> unrecorded_;
};

/// What is wrong with an entry's debts, given the state before it: each must follow from the last, and no
/// gain may get past one.
economy::fault debt_fault(const economy::entry&, const economy::account_changes& before, store&);

}  // namespace bursar::books
