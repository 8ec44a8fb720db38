#include "economy/rules/refunds/undone.hpp"

#include <absl/numeric/int128.h>

namespace bursar::economy {
namespace {

void add_goods(const entry& link, undone_so_far& sum) {
  static const receipt_record none;
  const auto* record = link.last<receipt_record>();
  const auto& done = record != nullptr ? *record : none;
  const auto add = [&](const std::string& asset, amount goods_undone::*fate, amount units) {
    if (units <= 0) return;
    sum.goods[asset].*fate += units;
    if (is_any_of<refund>(*link.request) && fate != &goods_undone::lapsed)
      sum.goods[asset].by_refunds += units;
  };
  for (const auto& [asset, units] : done.returned) sum.goods[asset].split_off(units);
  for (const auto& [asset, units] : done.expired) add(asset, &goods_undone::lapsed, units);
  for (const auto& line : link.lines) add(line.asset, &goods_undone::taken, -line.change);
  link.for_each<debt_record>(
      [&](const debt_record& each) { add(each.asset, &goods_undone::owed, each.owed); });
  link.for_each<write_off_record>(
      [&](const write_off_record& each) { add(each.asset, &goods_undone::lapsed, units_in(each.lots)); });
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

}  // namespace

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

undone_so_far sum_up(const earlier_refunds& earlier, const entry& original) {
  undone_so_far sum;
  for (const auto* link : earlier.links) {
    if (!is_any_of<refund, chargeback>(*link->request)) continue;
    add_goods(*link, sum);
    const auto money = money_undone_by(*link, *original.request);
    sum.money += money;
    sum.money_by_refunds =
        std::min(sum.money_by_refunds + (is_any_of<refund>(*link->request) ? money : 0), sum.money);
  }
  return sum;
}

amount money_for_units(const request& original, amount count, amount left) {
  const auto* paid = payment_of(original);
  if (paid == nullptr) return 0;
  const auto price_of = [&](amount units) {
    return static_cast<amount>(absl::int128{paid->amount} * units / quantity_of(original).value_or(1));
  };
  return price_of(left + count) - price_of(left);
}

}  // namespace bursar::economy
