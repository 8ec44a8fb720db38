// `claims`, whose rows are in no order of accounts.
#pragma once

#include "books/audit/links.hpp"

namespace bursar::books {

/// A row of `claims` that isn't as the transactions left it.
struct wrong_claim {
  std::string name;
  /// Each is empty for no row.
  std::optional<codec::position> due, found;
  std::string mismatch;
};

/// Looks up each claim that a transaction made, and then scans for those that none did.
class claim_check {
 public:
  void add(const economy::entry&);

  /// Checks those added since the last call, in their snapshot. A claim that two rows made is damage.
  std::vector<wrong_claim> check_added(store&, std::vector<row_fault>& damage);

  /// Once every entry has been added: checks the table's next page. Empty when there is none.
  std::optional<std::vector<wrong_claim>> check_next_stored(store&, std::size_t page_rows, const suspects&);

 private:
  struct made_claim {
    std::string text;
    claim_row row;
    /// It is an `old_receipt_claim`.
    bool may_be_anothers = false;
  };

  std::vector<made_claim> added_;
  /// How many were found right, by the first two bytes of their names. Where the table has just as many, the
  /// scan needn't read their transactions again.
  std::vector<std::uint32_t> confirmed_ = std::vector<std::uint32_t>(std::size_t{1} << 16U);
  std::string scanned_to_;
};

}  // namespace bursar::books
