#pragma once

#include <optional>
#include <vector>

#include "economy/draws/prizes.hpp"
#include "economy/rules/lot_posting.hpp"
#include "economy/rules/paid_posting.hpp"

namespace bursar::economy {

/// What happens past the cap of an asset that has no `overflow`.
enum class past_cap { refused, discarded };

/// Works out one account's ledger lines, lots, debts and items for one request: first what it takes, then
/// what it gives. Whatever it gives pays the account's debt first.
class posting {
 public:
  posting(const account_view& account, const situation& s) : account_(account), s_(s) {}
  explicit posting(const situation& s) : posting(s.owner(), s) {}

  [[nodiscard]] const account_view& account() const { return account_; }
  /// So far. Some may change nothing.
  [[nodiscard]] std::span<const ledger_line> lines() const { return lines_; }

  /// The account's balance and its debt after the changes so far.
  [[nodiscard]] amount balance(const std::string& asset) const;
  [[nodiscard]] amount owed(const std::string& asset) const;

  /// How many more it could be given. What would pay a debt takes no room. Nor do rented items, where an item
  /// for good would otherwise overflow. Unless `is_rental` says, the new ones are as the catalog makes them.
  [[nodiscard]] amount room_for(const std::string& asset, std::optional<bool> is_rental = {}) const;

  /// As much of `wanted` as it has.
  [[nodiscard]] amount available(const std::string& asset, amount wanted) const;

  [[nodiscard]] std::optional<refusal> take(const std::string& asset, amount units);

  /// Takes `quantity` of a price, as `draw_price` does. It leaves unique assets to `step`.
  [[nodiscard]] std::optional<refusal> pay(const amounts& price, amount quantity = 1,
                                           lot_flow = lot_flow::spent);

  /// The same for goods that go on to `hand_over` or `set_aside`.
  [[nodiscard]] std::optional<refusal> send(const amounts& goods) { return pay(goods, 1, lot_flow::moved); }

  /// The next so many units that it has sent, for another account to `receive`.
  parcel hand_over(const std::string& asset, amount units);

  /// Puts the lots that it has sent in the hold that this entry opens.
  void set_aside();

  /// Empties one asset of a hold. The `rest` returns, and the `captured` leaves the account by that flow.
  void end_hold(sequence_number hold, const std::string& asset, const parcel& captured, lot_flow,
                const parcel& rest);

  /// Takes so many units, which it has, of what an earlier entry gave: those very units first.
  parcel take_back(const std::string& asset, amount units, const parcel& given, lot_flow);

  [[nodiscard]] std::optional<refusal> owe(const std::string& asset, amount units);

  /// Takes over another account's debt, and repays what it can. A negative one leaves.
  void move_debt(const std::string& asset, amount units);

  /// Takes over what another account has repaid, for a reversal to return.
  void take_over_repayments(const account_view& from);

  /// Units from another database, with their very times and slots. They pay no debt.
  void migrate_in(const std::string& asset, const parcel&);

  /// Takes all that it has, to another database. Of a paid asset it takes no more than `lots_left`, and
  /// lowers that.
  void migrate_out(const std::string& asset, std::size_t& lots_left);

  void drop_lapsed(const std::string& asset);

  /// Notes that a refund passes over these, since they lapsed unused.
  void write_off(const std::string& asset, lot_list lots) {
    if (!lots.empty()) records_.emplace_back(write_off_record{asset, std::move(lots)});
  }

  /// The next paid asset that it gives cost this much. It must outlive the posting.
  void expect(const std::optional<payment>& paid) { payment_ = paid ? &*paid : nullptr; }

  /// New units. Of a unique asset, it makes blank items. One that has expired is discarded.
  void give(const std::string& asset, amount units);

  /// Units that exist, with their lots. Of a paid asset, those in no lot are a new one that cost nothing.
  void receive(const std::string& asset, const parcel&);

  /// The same for units that have been here: a paid part joins the lot of its slot.
  void put_back(const std::string& asset, const parcel&);

  /// Gives back what left by that flow. What has lapsed since is discarded.
  void give_back(const std::string& asset, parcel, lot_flow = lot_flow::spent);

  /// Of a paid asset that the account came to owe: ends what it still owes, and returns what it has repaid,
  /// with that money. Units whose money is no longer known cost what those of `usual` did.
  void undo_debt(const std::string& asset, amount units, const paid_lots& usual);

  /// Refunds money from a paid lot without its units, or returns some if it is negative. A lot that is used
  /// up stays as it is.
  void refund_money(const std::string& asset, lot_slot, amount money);

  /// Unless it overflows.
  void make(const new_item&);

  /// Takes an item's next step, which changes the account's balance by `change`.
  void step(item_record last, item_place, amount change);

  /// The same, for an item that comes to the account anew.
  void receive(item_record last);

  /// The same, for one that it had spent. If that has lapsed since, it is discarded.
  void give_back(item_record last);

  /// Gives `quantity` of the goods. Of an asset that has an `overflow` it gives what fits, and converts or
  /// discards the rest. With `past_cap::discarded`, it does so for every asset, and so passes no cap.
  void give_all(const amounts& goods, amount quantity = 1, past_cap = past_cap::refused);

  /// `cap_exceeded`, or else `bag_full`. There must also be room for the most that the draws could give, but
  /// under the cap of an asset that has an `overflow`.
  [[nodiscard]] std::optional<refusal> check_caps(const draw_plan& = {}) const;

  /// The same, but only for the bounds that `force` doesn't pass. Debts have one too.
  [[nodiscard]] std::optional<refusal> check_bounds() const;

  /// Adds its lines, without zeros and in the order of their assets, its records and what overflowed: to
  /// `made` itself for the request's account, and else as a side. It ends the posting.
  void close(effects& made);

  /// Both of those: a refusal for a cap, or `made` with the lines.
  outcome finish(effects made = {});

  [[nodiscard]] refusal insufficient(const std::string& asset, amount needed, amount has) const;

 private:
  void post(const std::string& asset, amount change);
  /// Posts a gain whose lots are in place, and pays a debt from it.
  void credit(const std::string& asset, amount units);
  /// Takes so many that the account has, for its debt.
  void repay(const std::string& asset, amount units);
  [[nodiscard]] std::optional<refusal> check_gain(const ledger_line&, amount max) const;
  [[nodiscard]] std::optional<refusal> check_prizes(const draw_plan&) const;
  /// Of so many units, notes those that overflow, and returns the number of the rest.
  amount admit(const std::string& asset, amount units, past_cap, std::optional<bool> is_rental = {});
  void take_lots(const std::string& asset, amount units, lot_flow);
  /// Each is null for an asset that has no such lots.
  lot_posting* lots_of(const std::string& asset);
  paid_posting* paid_lots_of(const std::string& asset);
  [[nodiscard]] refusal cap_exceeded(const std::string& asset, amount has, amount max,
                                     std::string message) const;
  /// As it applies to this account and this request.
  [[nodiscard]] amount cap_of(const asset_terms&) const;

  const account_view& account_;
  const situation& s_;
  std::vector<ledger_line> lines_;
  std::vector<record> records_;
  std::map<std::string, lot_posting> lots_;
  std::map<std::string, paid_posting> paid_;
  std::map<std::string, debt_record> debts_;
  const payment* payment_ = nullptr;
  amounts discarded_;
  amounts converted_;
  /// The change in the number of its rented items.
  amounts rented_;
  /// Items for good that are past the cap only because of those.
  amounts beside_rentals_;
  /// What conversions have made, and is yet to be given.
  amounts proceeds_;
};

}  // namespace bursar::economy
