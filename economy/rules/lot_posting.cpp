#include "economy/rules/lot_posting.hpp"

namespace bursar::economy {

lot_posting::lot_posting(const account_view& account, const std::string& asset, const situation& s)
    : asset_(asset), s_(s), terms_(s.catalog.terms_of(asset)) {
  if (const auto* kept = account.find_mark<marks::expiries>(asset)) lots_ = before_ = kept->lots;
}

lot_list lot_posting::take(amount units) {
  lost_ += units;
  auto taken = take_next(units);
  add_lots(taken_, taken);
  return taken;
}

lot_list lot_posting::take_back(amount units, const parcel& given, amount balance) {
  const auto& lots = given.lots;
  auto found =
      std::clamp<amount>(std::min(given.units - units_in(lots), balance - units_in(lots_)), 0, units);
  auto same = terms_.extends && !lots.empty() && lots.front().step.count() != 0
                  ? take_periods(units - found, lots.front().step)
                  : take_like(lots_, lots, units - found);
  found += units_in(same);
  lost_ += found;
  add_lots(taken_, same);
  add_lots(same, take(units - found));
  return same;
}

void lot_posting::repay(amount units) {
  // A hold that lapsed may have brought some back, which `expire` has yet to take.
  const auto lapsed = take_lapsed(lots_, s_.now);
  take_next(units);
  add_lots(lots_, lapsed);
}

lot_list lot_posting::take_next(amount units) {
  return terms_.extends ? take_last(lots_, units) : take_first(lots_, units);
}

lot_list lot_posting::take_periods(amount units, std::chrono::seconds length) {
  const auto is_alike = [&](const lot& each) { return each.step == length; };
  if (std::ranges::all_of(lots_, is_alike)) return take_last(lots_, units);
  lot_list alike;
  lot_list rest;
  std::ranges::partition_copy(std::exchange(lots_, {}), std::back_inserter(alike), std::back_inserter(rest),
                              is_alike);
  auto taken = take_last(alike, units);
  add_lots(rest, alike);
  for (auto& each : rest) {
    if (each.step.count() != 0) each.at = std::min(each.at, end_of_last() + each.step);
    add_lots(lots_, {each});
  }
  return taken;
}

amount lot_posting::drop_lapsed(amount balance) {
  taken_ = take_lapsed(lots_, s_.now);
  if (terms_.has_expired(s_.now)) lots_.clear();
  return lost_ = terms_.has_expired(s_.now) ? balance : std::min(units_in(taken_), balance);
}

lot_list lot_posting::hand_over(amount units) {
  auto left = taken_;
  take_first(left, std::exchange(handed_over_, handed_over_ + units));
  return take_first(left, units);
}

void lot_posting::gain(amount units) {
  if (!terms_.lasts || units == 0) return;
  const auto lasts = *terms_.lasts;
  // A gain of more is about to be refused, and its times would overflow.
  add({terms_.extends ? lot{std::min(units, terms_.most_periods()), end_of_last() + lasts, lasts}
                      : lot{units, s_.now + lasts}});
}

void lot_posting::receive(const lot_list& lots) {
  for (auto each : lots) {
    // Periods never overlap, so what is left of these follows the last.
    if (terms_.extends && each.step.count() != 0)
      each.at = end_of_last() + std::min<timestamp::duration>(each.step, each.at - s_.now);
    add({each});
  }
}

void lot_posting::close(amount change, std::vector<record>& records) && {
  if (!given_.empty() || !taken_.empty())
    records.emplace_back(
        lot_record{asset_, std::move(given_), std::move(taken_), std::min(lost_, lost_ + change)});
  if (lots_ == before_) return;
  records.emplace_back(lots_.empty() ? delete_mark<marks::expiries>(asset_)
                                     : put_mark(asset_, marks::expiries{std::move(lots_), s_.now}));
}

void lot_posting::add(const lot_list& lots) {
  add_lots(lots_, lots);
  add_lots(given_, lots);
}

timestamp lot_posting::end_of_last() const {
  auto end = s_.now;
  for (const auto& each : lots_) end = std::max(end, each.last_at());
  return end;
}

}  // namespace bursar::economy
