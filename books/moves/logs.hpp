// What an export needs of accounts' logs, in the database and in the archive.
#pragma once

#include "books/archive/folder.hpp"

namespace bursar::books {

struct log_summary {
  /// Those before the account was closed. A later key may be sent on to where the account has gone.
  std::vector<economy::portable::key> keys{};
  /// Those that its entries `bears_on_a_receipt` of, oldest first.
  std::vector<std::string> sources{};
  /// What a closing export took.
  economy::portable::account departed{};
  /// Its transactions in JSON, oldest first, with commas between them.
  std::string history{};
};

struct log_order {
  const economy::catalog& terms;
  /// Null for none.
  const archive_folder* folder = nullptr;
  /// 0 for no history.
  std::size_t max_history_bytes = 0;
};

/// Inside a snapshot. Throws `error`, also if it needs the archive and has no folder.
std::map<std::string, log_summary> read_logs(store&, const std::map<std::string, economy::account_state>&,
                                             const log_order&);

}  // namespace bursar::books
