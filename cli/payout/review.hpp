#pragma once

#include "cli/payout/sheet.hpp"
#include "persistence/store/store.hpp"

namespace bursar::cli {

/// One run of `bursar grant`.
struct payout_order {
  /// What each row's request has but its account and its assets.
  request pattern;
  bool new_accounts = false;

  /// A refusal is final for its key, so a row that was refused goes on to the next `attempt`'s. They count
  /// from 1.
  [[nodiscard]] request for_row(const payout_sheet&, const payout_row&, int attempt) const;
  [[nodiscard]] std::string key_of(int attempt) const;
};

struct unpaid_row {
  const payout_row* row = nullptr;
  int attempt = 1;
};

/// The rows that give something, by what their keys say.
struct payout_review {
  std::size_t paid = 0;
  /// In the sheet's order.
  std::vector<unpaid_row> unpaid;
  std::vector<const payout_row*> new_accounts;
};

/// Checks the sheet against the accounts, and adds to its faults. It writes nothing. Throws `error`.
payout_review review_payout(persistence::store&, const payout_order&, payout_sheet&);

}  // namespace bursar::cli
