#pragma once

#include "books/archive/folder.hpp"

namespace bursar::books {

struct export_order {
  /// Empty for all. Those that were merged into them come too, unless only a history is wanted.
  std::vector<std::string> accounts{};
  /// 0 for no history.
  std::size_t max_history_bytes = 0;
  /// An account that such an export has closed comes with the goods that it had. Otherwise it has nothing,
  /// and so has one that was closed by name in an export of all: it has gone elsewhere.
  bool is_closing = false;
};

struct exported_account {
  economy::portable::account state;
  /// Empty if it is open.
  std::optional<economy::marks::closed> closed{};
  /// In a closing export by name: the holds that other accounts have for it, by the entries that made them.
  std::map<codec::position, economy::portable::hold> awaited{};
  /// For `codec::to_account_line`, with that of the accounts that were merged into it.
  std::string history{};
};

struct export_visitor {
  std::function<void(exported_account&&, const economy::catalog&)> account;
  /// In an export of all: the last notice of each source that nobody has.
  std::function<void(const chargeback&)> notice = [](const chargeback& /*said*/) {};
};

/// Each account is read from one snapshot, and takes no lock. The folder may be null. Throws `error`, also
/// for an account that has never been used.
void export_accounts(store&, const export_order&, const archive_folder*, const export_visitor&);

}  // namespace bursar::books
