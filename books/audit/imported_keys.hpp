#pragma once

#include "books/audit/findings.hpp"
#include "books/store.hpp"

namespace bursar::books {

/// Checks that `archived_keys` has the keys that imports brought.
class imported_key_check {
 public:
  struct missing_keys {
    std::string mismatch;
    std::vector<archived_key_row> rows;
  };

  void add(const economy::entry&);

  /// For the entries since the last call, in their snapshot: those of each account.
  std::vector<missing_keys> check_added(store&);

 private:
  std::map<std::string, std::vector<archived_key_row>> by_account_;
};

}  // namespace bursar::books
