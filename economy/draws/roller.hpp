#pragma once

#include <functional>

#include "economy/catalog/catalog.hpp"
#include "economy/log/records.hpp"

namespace bursar::economy {

/// Makes one account's next draws, for a rule and for the audit alike.
class roller {
 public:
  /// The `count` of one of the account's marks before these draws, or 0.
  using counts_before = std::function<amount(const mark_id&)>;

  /// The first two must outlive it. The catalog has a secret.
  roller(const catalog& terms, const std::string& account, counts_before before)
      : terms_(terms), account_(account), before_(std::move(before)) {}

  /// `quantity` times so many from each table, one table after another.
  std::vector<draw> roll(const amounts& draws, amount quantity);

  /// The marks that the draws have changed, each with its new `count`.
  [[nodiscard]] const std::map<mark_id, amount>& counts() const { return counts_; }

 private:
  void roll_table(const std::string& id, draw& into);
  amount& count_of(const mark_id&);

  const catalog& terms_;
  const std::string& account_;
  counts_before before_;
  std::map<mark_id, amount> counts_;
};

}  // namespace bursar::economy
