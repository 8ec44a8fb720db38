#include "economy/log/turnover.hpp"

namespace bursar::economy {

parcel take_first(parcel& from, amount units) {
  from.units -= units;
  return {units, take_first(from.lots, units), split_off(from.paid, units)};
}

parcel slice_from_end(const parcel& whole, amount skipped, amount units) {
  // Units in no lot were taken after those that lapse.
  auto lots = whole.lots;
  const auto end = whole.units - skipped;
  take_first(lots, std::max<amount>(end - units, 0));
  return {units, take_first(lots, std::min(units, end)), slice_from_end(whole.paid, skipped, units)};
}

std::map<std::string, turnover> turnover_of(const entry& stored) {
  std::map<std::string, turnover> moved;
  stored.for_each<lot_record>([&](const lot_record& each) {
    moved[each.asset] = {{each.renewed, each.given}, {each.renewed, each.taken}};
  });
  stored.for_each<paid_record>([&](const paid_record& each) {
    auto& [given, taken] = moved[each.asset];
    for (const auto& change : each.changes) {
      if (change.flow == lot_flow::bought) given.paid.push_back(change.part());
      if (change.flow == lot_flow::spent) taken.paid.push_back(change.part());
    }
    given.units = taken.units = std::min(units_in(given.paid), units_in(taken.paid));
  });
  stored.for_each_gain([&](const std::string& asset, amount gain) {
    auto& sum = moved[asset];
    (gain > 0 ? sum.given : sum.taken).units += std::abs(gain);
  });
  return moved;
}

}  // namespace bursar::economy
