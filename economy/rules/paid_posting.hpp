#pragma once

#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// The part of a `posting` that follows the lots of one paid asset. It reads them only as far as it takes
/// them. If they are too many, or missing, it notes an obstacle in the draft.
class paid_posting {
 public:
  paid_posting(const account_view&, std::string asset, const situation&);

  /// The oldest leave first.
  void take(amount units, lot_flow);

  /// The oldest `lots_left`, or all. It lowers that, and returns their units.
  amount take_whole_lots(std::size_t& lots_left, lot_flow);

  /// First from the lots that an earlier entry gave.
  paid_lots take_back(amount units, const paid_lots& given, lot_flow);

  /// Of units that have just come.
  void repay(amount units);

  /// The last so many units that repaid debts, as far as they are remembered, each part for a new lot.
  paid_lots take_repayments(amount units);

  /// Remembers these as the last that repaid debts.
  void add_repayments(paid_lots);

  /// The next so many of the units that were taken.
  paid_lots hand_over(amount units) { return split_off(taken_, units); }

  /// Null for a gain that cost nothing.
  void gain(amount units, const payment*);

  /// Parts of another account's lots, each as a new lot.
  void receive(const paid_lots&);

  /// Each part joins the lot of its slot.
  void put_back(const paid_lots&, lot_flow);

  /// As `posting::refund_money`.
  void refund_money(lot_slot, amount money);

  /// Puts all that was taken in the hold that this entry opens.
  void set_aside();

  /// Empties a hold, whose `captured` parts leave the account by that flow. The `rest` is for `put_back`.
  void end_hold(sequence_number hold, const paid_lots& captured, lot_flow, const paid_lots& rest);

  void close(std::vector<record>&) &&;

 private:
  /// Whether a lot counts towards those that a request may take from.
  enum class counting { counted, free };

  paid_lots take_oldest(amount units, lot_flow, counting);
  /// Notes the obstacle if not.
  bool may_take_a_lot();
  paid_lot take_from(paid_lot&, amount units, lot_flow);
  paid_lots& repayments();
  /// Null if there is none.
  paid_lot* oldest();
  paid_lot& lot_at(lot_slot);
  void add_new(paid_lot, lot_flow, lot_slot came_from);
  void note(lot_flow, const paid_lot& part, amount sign, const paid_lot& left, sequence_number hold = 0);

  const account_view& account_;
  const situation& s_;
  paid_record record_;
  /// Every lot up to the slot `known_to_`, and those past it that were looked up or made.
  std::map<lot_slot, paid_lot> lots_;
  lot_slot known_to_ = std::numeric_limits<lot_slot>::max();
  amount in_lots_ = 0;
  amount loose_ = 0;
  lot_slot arrivals_ = 0;
  paid_lots taken_;
  /// Once it has changed them.
  std::optional<paid_lots> repayments_;
};

}  // namespace bursar::economy
