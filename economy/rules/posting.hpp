#pragma once

#include <optional>
#include <vector>

#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// Works out one account's ledger lines and items for one request: first what it takes, then what it gives.
class posting {
 public:
  posting(const account_view& account, const situation& s) : account_(account), s_(s) {}
  explicit posting(const situation& s) : posting(s.owner(), s) {}

  [[nodiscard]] const account_view& account() const { return account_; }

  /// What the account holds after the changes so far.
  [[nodiscard]] amount held(const std::string& asset) const;

  /// As much of `wanted` as it holds.
  [[nodiscard]] amount available(const std::string& asset, amount wanted) const;

  [[nodiscard]] std::optional<refusal> take(const std::string& asset, amount units);

  /// Takes `quantity` of a price, as `draw_price` does. It leaves unique assets to `step`.
  [[nodiscard]] std::optional<refusal> pay(const amounts& price, amount quantity = 1);

  /// Of a unique asset, it makes blank items.
  void give(const std::string& asset, amount units);

  /// False if it is discarded.
  bool make(const new_item&);

  /// Takes an item's next step, which changes the account's balance by `change`.
  void step(item_record last, item_place, amount change);

  /// The same, for an item that comes to the account anew.
  void receive(item_record last);

  /// Gives `quantity` of the goods. Of an asset that discards its overflow it gives what fits, and returns
  /// the rest.
  amounts give_or_discard(const amounts& goods, amount quantity = 1);

  [[nodiscard]] std::optional<refusal> check_caps() const;

  /// Adds its lines, without zeros and in the order of their assets, and its records: to `made` itself for
  /// the request's account, and else as a side. It ends the posting.
  void close(effects& made);

  /// Both of those: a refusal for a cap, or `made` with the lines.
  outcome finish(effects made = {});

 private:
  void post(const std::string& asset, amount change);
  /// How many of so many units aren't discarded.
  [[nodiscard]] amount kept_of(const std::string& asset, amount units) const;
  /// As they apply to this account and this request.
  [[nodiscard]] asset_terms terms_of(const std::string& asset) const;
  [[nodiscard]] refusal insufficient(const std::string& asset, amount needed, amount held) const;

  const account_view& account_;
  const situation& s_;
  std::vector<ledger_line> lines_;
  std::vector<record> records_;
};

}  // namespace bursar::economy
