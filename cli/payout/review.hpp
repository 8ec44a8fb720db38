#pragma once

#include "cli/payout/sheet.hpp"
#include "persistence/store/store.hpp"

namespace bursar::cli {

/// One run of `bursar grant`.
struct payout_order {
  /// What each row's request has but its account and its assets.
  request pattern;
  bool new_accounts = false;

  [[nodiscard]] request for_row(const payout_row&) const;
};

/// The rows that give something, by what their keys say.
struct payout_review {
  std::vector<const payout_row*> paid;
  /// With those that were refused, whose refusals will be replayed.
  std::vector<const payout_row*> unpaid;
  std::size_t refused = 0;
};

/// Holds the sheet against the accounts, and adds to its faults. It writes nothing. Throws `error`.
payout_review review_payout(persistence::store&, const payout_order&, payout_sheet&);

}  // namespace bursar::cli
