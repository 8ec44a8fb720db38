#include "economy/rules/refunds/undone.hpp"

#include "economy/moves/forms.hpp"
#include "economy/proportion.hpp"
#include "economy/rules/moves/homes.hpp"

namespace bursar::economy {
namespace {

void add_goods(const entry& link, bool is_by_refund, undone_so_far& sum) {
  static const receipt_record none;
  const auto* record = link.last<receipt_record>();
  const auto& done = record != nullptr ? *record : none;
  const auto add = [&](const std::string& asset, amount goods_undone::*fate, amount units) {
    if (units <= 0) return;
    sum.goods[asset].*fate += units;
    take_last(sum.goods[asset].renewed, units);
    if (is_by_refund && fate != &goods_undone::lapsed) sum.goods[asset].by_refunds += units;
  };
  for (const auto& [asset, units] : done.returned) sum.goods[asset].split_off(units);
  for (const auto& [asset, units] : done.expired) add(asset, &goods_undone::lapsed, units);
  for (const auto& line : link.lines) add(line.asset, &goods_undone::taken, -line.change);
  link.for_each<debt_record>(
      [&](const debt_record& each) { add(each.asset, &goods_undone::owed, each.owed); });
  link.for_each<write_off_record>(
      [&](const write_off_record& each) { add(each.asset, &goods_undone::lapsed, units_in(each.lots)); });
  link.for_each<lot_record>([&](const lot_record& each) {
    if (done.returned.contains(each.asset)) add_lots(sum.goods[each.asset].renewed, each.given);
  });
  link.for_each<item_record>([&](const item_record& each) {
    if (each.place == item_place::destroyed) sum.goods[each.item.asset].items.push_back(each);
  });
  link.for_each<paid_record>([&](const paid_record& lots) {
    for (const auto& change : lots.changes) {
      if (change.units == 0) sum.money_alone -= change.money;
      // A return has such changes too, where it pays a debt.
      if (change.units < 0 && !done.returned.contains(lots.asset))
        sum.goods[lots.asset].paid.push_back(change.part());
    }
  });
}

amount money_undone_by(const entry& link, const request& original) {
  if (const auto* done = link.last<receipt_record>()) return done->money;
  const auto count = link.remarks.units_undone;
  return money_for_units(original, count != 0 ? count : quantity_of(original).value_or(1),
                         link.remarks.units_left);
}

undone_so_far undone_before_import(const entry& original, const std::string& home, const situation& s) {
  const auto* carried = original.last<carried_record>();
  if (carried == nullptr || !carried->receipt->refunded) return {};
  auto given = carried->receipt->refunded.value();
  for (auto* goods : {&given.taken.assets, &given.owed, &given.lapsed, &given.by_refunds})
    *goods = s.catalog.as_converted(std::move(*goods), s.now);
  undone_so_far sum{{}, given.money, given.money_by_refunds, given.money_alone};
  for (auto& [asset, taken] : parcels_of(given.taken)) {
    move_slots(taken.paid, asset, original.account, home, s);
    sum.goods[asset] = {taken.units, std::move(taken.paid)};
  }
  for (const auto& [each] : given.taken.items)
    sum.goods[each.asset].items.push_back({each, item_place::destroyed, 0});
  for (const auto& [asset, units] : given.owed) sum.goods[asset].owed = units;
  for (const auto& [asset, units] : given.lapsed) sum.goods[asset].lapsed = units;
  for (const auto& [asset, units] : given.by_refunds) sum.goods[asset].by_refunds = units;
  return sum;
}

}  // namespace

portable::refunded to_portable(const undone_so_far& sum) {
  portable::refunded shown{
      .money = sum.money, .money_by_refunds = sum.money_by_refunds, .money_alone = sum.money_alone};
  for (const auto& [asset, each] : sum.goods) {
    add_parcel(shown.taken, asset, {each.taken, {}, each.paid});
    for (const auto& gone : each.items) shown.taken.items.push_back({gone.item});
    if (each.owed != 0) shown.owed[asset] = each.owed;
    if (each.lapsed != 0) shown.lapsed[asset] = each.lapsed;
    if (each.by_refunds != 0) shown.by_refunds[asset] = each.by_refunds;
  }
  return shown;
}

parcel goods_undone::next_of(const parcel& whole, amount count) const {
  auto returned = renewed;
  parcel next{count, take_last(returned, count), whole.paid};
  const auto skipped = std::min(units() + units_in(renewed), whole.units);
  add_lots(next.lots, slice_from_end(whole, skipped, count - units_in(next.lots)).lots);
  return next;
}

goods_undone goods_undone::split_off(amount units) {
  goods_undone part{.owed = std::min(units, owed)};
  part.taken = std::min(units - part.owed, taken);
  owed -= part.owed;
  taken -= part.taken;
  by_refunds = std::min(by_refunds, taken + owed);
  part.paid = slice_from_end(paid, 0, part.taken);
  paid = slice_from_end(paid, part.taken, taken);
  const auto first = items.end() - std::min<amount>(part.taken, std::ssize(items));
  part.items.assign(first, items.end());
  items.erase(first, items.end());
  return part;
}

amount undone_so_far::units_of(const std::string& asset) const {
  const auto* found = find(goods, asset);
  return found != nullptr ? found->units() : 0;
}

undone_so_far sum_up(const earlier_refunds& earlier, const entry& original, timestamp noticed,
                     const std::string& home, const situation& s) {
  auto sum = undone_before_import(original, home, s);
  for (const auto* link : earlier.links) {
    if (!is_any_of<refund, chargeback>(*link->request)) continue;
    const auto* by_hand = std::get_if<refund>(&link->request->op);
    const bool is_by_refund = by_hand != nullptr && (!by_hand->debt || link->time >= noticed);
    add_goods(as_it_stands(*link, home, s), is_by_refund, sum);
    const auto money = money_undone_by(*link, *original.request);
    sum.money += money;
    sum.money_by_refunds = std::min(sum.money_by_refunds + (is_by_refund ? money : 0), sum.money);
  }
  return sum;
}

amount money_for_units(const request& original, amount count, amount left) {
  const auto* paid = payment_of(original);
  if (paid == nullptr) return 0;
  return price_of_units(paid->amount, quantity_of(original).value_or(1), count, left);
}

}  // namespace bursar::economy
