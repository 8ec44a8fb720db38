#pragma once

#include <optional>
#include <vector>

#include "economy/rules/lot_posting.hpp"

namespace bursar::economy {

/// Works out one account's ledger lines, lots and items for one request: first what it takes, then what it
/// gives.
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

  /// Takes so many of what an earlier entry gave: those very units first.
  [[nodiscard]] std::optional<refusal> take_back(const std::string& asset, amount units, const turnover&);

  void drop_lapsed(const std::string& asset);

  /// The lots of the next so many units that it has taken, for another account to `receive`.
  lot_list hand_over(const std::string& asset, amount units);

  /// New units. Of a unique asset, it makes blank items. One that has expired is discarded.
  void give(const std::string& asset, amount units);

  /// Units that exist, with the lots of those that lapse.
  void receive(const std::string& asset, amount units, const lot_list&);

  /// Gives back what an earlier entry took. What has lapsed since is discarded.
  void give_back(const std::string& asset, const turnover&);

  /// Unless it overflows.
  void make(const new_item&);

  /// Takes an item's next step, which changes the account's balance by `change`.
  void step(item_record last, item_place, amount change);

  /// The same, for an item that comes to the account anew.
  void receive(item_record last);

  /// Gives `quantity` of the goods. Of an asset that has an `overflow` it gives what fits, and converts or
  /// discards the rest.
  void give_or_overflow(const amounts& goods, amount quantity = 1);

  /// The same, as if every asset had one. So it passes no cap.
  void give_what_fits(const amounts& goods);

  [[nodiscard]] std::optional<refusal> check_caps() const;

  /// Adds its lines, without zeros and in the order of their assets, its records and what overflowed: to
  /// `made` itself for the request's account, and else as a side. It ends the posting.
  void close(effects& made);

  /// Both of those: a refusal for a cap, or `made` with the lines.
  outcome finish(effects made = {});

 private:
  /// What happens past the cap of an asset that has no `overflow`.
  enum class past_cap { refused, discarded };

  void post(const std::string& asset, amount change);
  void give_all(const amounts& goods, amount quantity, past_cap);
  /// Of so many units, notes those that overflow, and returns the number of the rest.
  amount admit(const std::string& asset, amount units, past_cap);
  void remove(const std::string& asset, amount units);
  /// Null for an asset that has none.
  lot_posting* lots_of(const std::string& asset);
  /// As it applies to this account and this request.
  [[nodiscard]] amount cap_of(const asset_terms&) const;
  [[nodiscard]] refusal insufficient(const std::string& asset, amount needed, amount held) const;

  const account_view& account_;
  const situation& s_;
  std::vector<ledger_line> lines_;
  std::vector<record> records_;
  std::map<std::string, lot_posting> lots_;
  amounts discarded_;
  amounts converted_;
  /// What conversions have made, and is yet to be given.
  amounts proceeds_;
};

}  // namespace bursar::economy
