#pragma once

#include <optional>
#include <vector>

#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// Works out one account's ledger lines for one request: first what it takes, then what it gives.
class posting {
 public:
  posting(const account_view& account, const situation& s)
      : account_(account), catalog_(s.catalog), is_forced_(s.request.force) {}
  explicit posting(const situation& s) : posting(s.owner(), s) {}

  [[nodiscard]] const account_view& account() const { return account_; }

  /// What the account holds after the changes so far.
  [[nodiscard]] amount held(const std::string& asset) const;

  [[nodiscard]] std::optional<refusal> take(const std::string& asset, amount units);

  /// Takes `quantity` of a price: the assets that it names, then its pools, each drawn in its own order.
  [[nodiscard]] std::optional<refusal> pay(const amounts& price, amount quantity = 1);

  void give(const std::string& asset, amount units);

  /// Gives `quantity` of the goods. Of an asset that discards its overflow it gives what fits, and returns
  /// the rest.
  amounts give_or_discard(const amounts& goods, amount quantity = 1);

  [[nodiscard]] std::optional<refusal> check_caps() const;

  /// Without zeros, and in the order of their assets. It ends the posting.
  std::vector<ledger_line> take_lines();

  /// Both of those: a refusal for a cap, or `made` with the lines.
  outcome finish(effects made = {});

 private:
  /// As they apply to this account and this request.
  [[nodiscard]] asset_terms terms_of(const std::string& asset) const;
  [[nodiscard]] refusal insufficient(const std::string& asset, amount needed, amount held) const;

  const account_view& account_;
  const catalog& catalog_;
  bool is_forced_;
  std::vector<ledger_line> lines_;
};

}  // namespace bursar::economy
