// A transaction's refunds are a chain of claims in each of its accounts, so the database lets no unit be
// undone twice.
#pragma once

#include "economy/rules/rules.hpp"

namespace bursar::economy {

struct earlier_refunds {
  /// Oldest first.
  std::vector<std::string> transactions{};
  /// Of the original's units, after the last of them.
  amount units_left = 0;
  /// What they made the account owe.
  amounts owed{};
  /// The last is no refund, but the first line of a plan that takes back what is left.
  bool ends_in_plan = false;

  [[nodiscard]] bool have_undone_all() const { return !transactions.empty() && units_left == 0; }
};

earlier_refunds find_refunds(const std::string& transaction, const std::string& account, const situation&);

refusal already_refunded(const std::string& transaction, const earlier_refunds&);

/// Their transactions, for a read. It asks nothing if the entry can have none.
std::vector<std::string> refunds_of(const entry&, const situation&);

/// Adds what makes the request the next refund of this entry.
void link_refund(const entry& original, const earlier_refunds&, std::vector<record>&, const situation&);

}  // namespace bursar::economy
