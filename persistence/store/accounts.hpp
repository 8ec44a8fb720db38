#pragma once

#include <absl/container/node_hash_map.h>

#include "persistence/store/store.hpp"

namespace bursar::persistence {

/// The rows of some accounts, read together.
class account_rows {
 public:
  account_rows() = default;
  explicit account_rows(std::vector<account_row>&& found) : rows_(found.size()) {
    for (auto& row : found) rows_.try_emplace(std::string{row.account}, std::move(row));
  }
  account_rows(store& db, list_of<std::string> accounts)
      : account_rows(db.read(query::by_owner<account_row>{accounts})) {}

  /// An account that has no row stands at sequence 0.
  const account_row& of(const std::string& account) {
    const auto found = rows_.find(account);
    return found != rows_.end() ? found->second : rows_[account] = {account};
  }

 private:
  absl::node_hash_map<std::string, account_row> rows_;
};

inline account_row read_account(store& db, const std::string& account) {
  return account_rows{db, std::array{&account}}.of(account);
}

}  // namespace bursar::persistence
