// What a refund does to balances, lots, debts and items.
#pragma once

#include "economy/rules/items.hpp"
#include "economy/rules/posting.hpp"
#include "economy/rules/refunds/share.hpp"
#include "economy/rules/refunds/whereabouts.hpp"

namespace bursar::economy {

/// Nobody can owe an item, so a refund that returned its price without it would make money.
inline constexpr const char* no_price_without_the_item =
    ", and debt returns no price without its item: get that back first, or use partial";

/// What becomes of units that an account no longer has.
struct deficit {
  amount owed = 0;
  /// Nobody gets these back.
  amount forgiven = 0;
};

/// Takes one account's goods back on a refund's terms, and keeps its shortfall.
class recovery {
 public:
  /// `repaid` is what the original paid of the account's debts, and hasn't been owed again since.
  recovery(const refund& op, const account_view& account, amounts repaid, const situation& s)
      : op_(op), s_(s), wallet_(account, s), repaid_(std::move(repaid)) {}

  [[nodiscard]] posting& wallet() { return wallet_; }
  [[nodiscard]] const amounts& shortfall() const { return shortfall_; }

  /// Of the items that the original gave, those that can be taken back.
  found_items find_items(std::span<const item_record> given, bool had_a_price);

  /// Takes out of what the account's entry gave the units that lapsed unused: they are neither owed nor
  /// missing.
  void write_off_lapsed(const entry& original, const std::string& asset, parcel& given);

  /// For the `missing` units of the `wanted`. Nobody owes those of them that would have `lapsed` by now.
  std::variant<deficit, refusal> settle(const std::string& asset, amount wanted, amount missing,
                                        amount lapsed);

 private:
  [[nodiscard]] bool takes_all_or_none() const { return !op_.partial && !op_.debt; }

  const refund& op_;
  const situation& s_;
  posting wallet_;
  amounts repaid_;
  amounts shortfall_;
  std::map<std::string, lapsed_units> lapsed_;
};

/// For a transaction of one account: takes back what those units gave, which is their `share`. It gives back
/// what they took if none of that is forgiven. With `debt` it does so in any case, but for an item that is
/// gone, which refuses it.
outcome undo(const refund&, const entry& original, unit_span, std::map<std::string, turnover> share, recovery,
             effects made, const situation&);

/// For a transfer, or a capture for another account: moves each part back, as far as it can be.
outcome undo_moves(const refund&, const entry& original, const situation&);

}  // namespace bursar::economy
