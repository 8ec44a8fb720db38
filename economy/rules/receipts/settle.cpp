#include "economy/rules/receipts/settle.hpp"

#include "economy/moves/forms.hpp"
#include "economy/rules/refunds/undo.hpp"
#include "economy/rules/time.hpp"

namespace bursar::economy {
namespace {

const refund& with_debt() {
  static const refund terms{.debt = true};
  return terms;
}

class part_settlement {
 public:
  part_settlement(const part_change& change, const situation& s)
      : part_(*change.part),
        s_(s),
        undone_(part_.undone),
        account_(with_debt(), s.owner(), {}, s),
        done_{part_.original.transaction, change.money} {}

  void take_items(const std::string& asset, amount count) {
    std::set<std::string_view> gone;
    for (const auto& each : undone_.goods[asset].items) gone.insert(each.item.id);
    std::vector<item_record> given;
    part_.original.for_each<item_record>([&](const item_record& each) {
      if (each.item.asset == asset && std::ssize(given) < count && !gone.contains(each.item.id))
        given.push_back(each);
    });
    for (auto& each : account_.find_items(given, false).items)
      wallet().step(std::move(each), item_place::destroyed, -1);
  }

  std::optional<refusal> take_units(const std::string& asset, amount units) {
    auto& undone = undone_.goods[asset];
    auto wanted = undone.next_of(part_.moved.at(asset).given, units);
    account_.write_off_lapsed(part_.original, asset, wanted);
    const auto found = wallet().available(asset, wanted.units);
    const auto missing = wanted.units - found;
    const auto expired = s_.catalog.terms_of(asset).has_expired(s_.now) ? missing : 0;
    const auto settled = account_.settle(asset, wanted.units, missing, expired);
    if (const auto* refused = std::get_if<refusal>(&settled)) return *refused;
    if (expired != 0) done_.expired[asset] = expired;
    undone.owed += missing - expired;
    std::ranges::move(wallet().take_back(asset, found, wanted, lot_flow::refunded).paid,
                      std::back_inserter(undone.paid));
    return std::nullopt;
  }

  /// Timed units and rented items start anew, since their time would otherwise have run without them.
  void give_back(const std::string& asset, amount units) {
    done_.returned[asset] = units;
    auto back = undone_.goods.at(asset).split_off(units);
    if (s_.catalog.is_unique(asset)) {
      auto lengths = rental_lengths(asset);
      for (auto& each : back.items) {
        if (auto& until = each.item.until) until = std::max(*until, s_.now + lengths[each.item.id]);
        wallet().receive(std::move(each));
      }
    } else if (!s_.catalog.is_paid(asset)) {
      wallet().give(asset, units);
    } else {
      wallet().undo_debt(asset, back.owed, part_.moved.at(asset).given.paid);
      wallet().give_back(asset, {.units = back.taken, .paid = std::move(back.paid)}, lot_flow::refunded);
    }
  }

  /// Whole units seldom cost just what the store refunded. While all that is undone came from the payment's
  /// own lot, that lot makes up the difference.
  void match_money() {
    if (payment_of(*part_.original.request) == nullptr || !part_.earlier.plan.empty()) return;
    for (const auto& [asset, moved] : part_.moved) {
      if (moved.given.paid.empty() || moved.given.paid.front().currency.empty()) continue;
      const auto slot = moved.given.paid.front().slot;
      const auto& undone = undone_.goods[asset];
      auto due = undone_.money + done_.money - undone_.money_alone;
      for (const auto& each : undone.paid) due -= each.money;
      if (undone.owed == 0 &&
          std::ranges::count(undone.paid, slot, &paid_lot::slot) == std::ssize(undone.paid))
        wallet().refund_money(asset, slot, due);
    }
  }

  void close(effects& made) && {
    wallet().close(made);
    made.remarks.shortfall = account_.shortfall();
    made.records.emplace_back(std::move(done_));
  }

 private:
  posting& wallet() { return account_.wallet(); }

  /// By item, as the receipt gave them. Another system's receipt may not say, and then the catalog does.
  [[nodiscard]] std::map<std::string_view, timestamp::duration> rental_lengths(
      const std::string& asset) const {
    std::map<std::string_view, timestamp::duration> lengths;
    const auto usual = s_.catalog.terms_of(asset).item_lasts.value_or(std::chrono::seconds{});
    part_.original.for_each<item_record>([&](const item_record& each) {
      if (each.item.asset == asset)
        lengths[each.item.id] = rental_length(part_.original, each.item).value_or(usual);
    });
    return lengths;
  }

  const receipt_part& part_;
  const situation& s_;
  undone_so_far undone_;
  recovery account_;
  receipt_record done_;
};

/// Only holds of the goods that are to be taken.
void release_holds_in_the_way(const part_change& change, const situation& s) {
  auto taken = change.part->original;
  if (!taken.records) return;
  std::erase_if(*taken.records, [&](const record& each) {
    if (const auto* made = std::get_if<item_record>(&each))
      return amount_in(change.units, made->item.asset) <= 0;
    const auto* lots = std::get_if<lot_record>(&each);
    return lots == nullptr || amount_in(change.units, lots->asset) <= 0;
  });
  release_holds_of(taken, with_debt(), s);
}

}  // namespace

outcome settle_part(const part_change& change, effects made, const situation& s) {
  const auto& part = *change.part;
  let_time_pass(s.request.account, s);
  release_holds_in_the_way(change, s);
  part_settlement settlement{change, s};
  for (const auto& [asset, units] : change.units) {
    if (units < 0) {
      settlement.give_back(asset, -units);
    } else if (s.catalog.is_unique(asset)) {
      settlement.take_items(asset, units);
    } else if (auto refused = settlement.take_units(asset, units)) {
      return *refused;
    }
  }
  settlement.match_money();
  std::move(settlement).close(made);
  link_refund(part.original, part.earlier, s.owner(), made.records, s);

  const auto quantity = quantity_of(*part.original.request).value_or(1);
  const auto count =
      (part.earlier.transactions.empty() ? quantity : part.earlier.units_left) - change.units_left;
  made.remarks.units_left = change.units_left;
  if (std::abs(count) != quantity) made.remarks.units_undone = count;
  return made;
}

}  // namespace bursar::economy
