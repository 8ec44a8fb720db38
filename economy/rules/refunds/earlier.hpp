// A transaction's refunds and chargebacks are a chain of claims in each of its accounts, so the database lets
// no unit be undone twice.
#pragma once

#include "economy/rules/rules.hpp"

namespace bursar::economy {

struct earlier_refunds {
  /// The whole chain, oldest first. The pointers last as the draft's do.
  std::vector<const entry*> links{};
  /// The refunds and the chargebacks since the last reversal.
  std::vector<std::string> transactions{};
  /// Of the original's units, after the last of them.
  amount units_left = 0;
  /// What they made the account owe.
  amounts owed{};
  /// The first line of a plan that takes back what is left, if there is one.
  std::string plan{};
  /// So what is undone may be no whole number of the original's units.
  bool has_chargebacks = false;

  void add(const entry& link);
  [[nodiscard]] bool have_undone_all() const {
    return !plan.empty() || (!transactions.empty() && units_left == 0);
  }
};

earlier_refunds find_refunds(const std::string& transaction, const std::string& account, const situation&);

/// The same for an entry that may be the draft's own, or an imported receipt. That stands for its own earlier
/// refunds.
earlier_refunds find_refunds(const entry& original, const situation&);

refusal already_refunded(const std::string& transaction, const earlier_refunds&);

/// Their transactions, for a read. It asks nothing if the entry can have none.
std::vector<std::string> refunds_of(const entry&, const situation&);

/// Adds what makes the request the next refund of this entry. The records are of the entry in `home`.
void link_refund(const entry& original, const earlier_refunds&, const account_view& home,
                 std::vector<record>&, const situation&);

}  // namespace bursar::economy
