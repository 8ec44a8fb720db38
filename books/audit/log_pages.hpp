// The log a page at a time, with a replay for each account that a page reaches.
#pragma once

#include "books/audit/replay.hpp"

namespace bursar::books {

struct log_page {
  std::vector<codec::row> rows{};
  /// From their checkpoints, in order: of the accounts past the first that have rows or are archived, and of
  /// `last`.
  std::vector<account_replay> accounts{};
  /// The account that may have more rows. Empty for the last page.
  account_bound last{};
};

/// Inside a snapshot. A page also ends after `max_accounts`, since archived ones may have no rows.
log_page read_log_page(store&, row_pager&, const codec::position& after, std::size_t max_accounts);

}  // namespace bursar::books
