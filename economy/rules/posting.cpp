#include "economy/rules/posting.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "economy/rules/bags.hpp"
#include "economy/rules/prices.hpp"
#include "economy/rules/regen.hpp"
#include "economy/rules/rentals.hpp"
#include "economy/rules/time.hpp"

namespace bursar::economy {

amount posting::balance(const std::string& asset) const {
  const auto line = std::ranges::lower_bound(lines_, asset, {}, &ledger_line::asset);
  return line != lines_.end() && line->asset == asset ? line->balance_after : account_.balance(asset);
}

amount posting::available(const std::string& asset, amount wanted) const {
  const auto has = balance(asset);
  if (has < wanted && account_.on_hold(asset) != 0) s_.books.await_time(account_.id());
  return std::min(has, wanted);
}

std::optional<refusal> posting::take(const std::string& asset, amount units) {
  if (const auto has = available(asset, units); has < units) return insufficient(asset, units, has);
  take_lots(asset, units, lot_flow::spent);
  post(asset, -units);
  return std::nullopt;
}

std::optional<refusal> posting::pay(const amounts& price, amount quantity, lot_flow flow) {
  struct drawn {
    const std::string* name;
    const std::string* asset;
    amount units;
  };
  boost::container::small_vector<drawn, 4> parts;
  const auto lacking = draw_price(price, quantity, s_.catalog,
                                  [&](const std::string& asset, amount wanted, const std::string& name) {
                                    const auto units = available(asset, wanted);
                                    post(asset, -units);
                                    if (units != 0) parts.push_back({&name, &asset, units});
                                    return units;
                                  });
  if (lacking) return insufficient(lacking->name, lacking->needed, lacking->found);
  // Only now, so that a refusal reads no lots.
  for (const auto& each : parts) take_lots(*each.asset, each.units, flow);
  for (auto first = parts.begin(); quantity > 1 && first != parts.end();) {
    pool_record pool;
    for (const auto* name = first->name; first != parts.end() && first->name == name; ++first)
      pool.parts.push_back({*first->asset, first->units});
    if (pool.parts.size() > 1) records_.emplace_back(std::move(pool));
  }
  return std::nullopt;
}

parcel posting::take_back(const std::string& asset, amount units, const parcel& given, lot_flow flow) {
  parcel taken{units};
  if (auto* lots = lots_of(asset)) taken.lots = lots->take_back(units, given, balance(asset));
  if (auto* paid = paid_lots_of(asset)) taken.paid = paid->take_back(units, given.paid, flow);
  post(asset, -units);
  return taken;
}

std::optional<refusal> posting::owe(const std::string& asset, amount units) {
  if (units == 0) return std::nullopt;
  if (const auto owes = owed(asset); owes + units > max_amount) {
    return cap_exceeded(asset, owes, max_amount,
                        fmt::format("owes {} {}, and {} more would pass {}", owes, asset, units, max_amount));
  }
  debts_.try_emplace(asset, debt_record{asset}).first->second.owed += units;
  // So that an asset which regenerates counts from now.
  post(asset, 0);
  return std::nullopt;
}

void posting::move_debt(const std::string& asset, amount units) {
  debts_.try_emplace(asset, debt_record{asset}).first->second.moved += units;
  post(asset, 0);
  repay(asset, std::min(balance(asset), owed(asset)));
}

void posting::take_over_repayments(const account_view& from) {
  for (const auto& [asset, theirs] : from.all_marks<marks::repayments>()) {
    if (auto* paid = paid_lots_of(asset)) paid->add_repayments(theirs->parts);
  }
}

void posting::migrate_in(const std::string& asset, const parcel& brought) {
  if (auto* lots = lots_of(asset)) lots->add(brought.lots);
  if (auto* paid = paid_lots_of(asset)) paid->put_back(brought.paid, lot_flow::migrated);
  post(asset, brought.units);
}

void posting::migrate_out(const std::string& asset, std::size_t& lots_left) {
  auto units = balance(asset);
  if (auto* lots = lots_of(asset)) lots->take(units);
  if (auto* paid = paid_lots_of(asset)) units = paid->take_whole_lots(lots_left, lot_flow::migrated);
  post(asset, -units);
}

void posting::drop_lapsed(const std::string& asset) {
  auto* lots = lots_of(asset);
  post(asset, lots != nullptr ? -lots->drop_lapsed(balance(asset)) : -balance(asset));
}

parcel posting::hand_over(const std::string& asset, amount units) {
  parcel sent{units};
  if (auto* lots = lots_of(asset)) sent.lots = lots->hand_over(units);
  if (auto* paid = paid_lots_of(asset)) sent.paid = paid->hand_over(units);
  return sent;
}

void posting::set_aside() {
  for (auto& [asset, paid] : paid_) paid.set_aside();
}

void posting::end_hold(sequence_number hold, const std::string& asset, const parcel& captured, lot_flow flow,
                       const parcel& rest) {
  if (auto* lots = lots_of(asset)) lots->note_taken(captured.lots);
  if (auto* paid = paid_lots_of(asset)) paid->end_hold(hold, captured.paid, flow, rest.paid);
  // What has lapsed pays no debt.
  auto live = rest;
  const auto lapsed = take_lapsed(live.lots, s_.now);
  live.units -= units_in(lapsed);
  if (s_.catalog.terms_of(asset).has_expired(s_.now)) live = {};
  put_back(asset, live);
  if (auto* lots = lots_of(asset)) lots->receive(lapsed);
  post(asset, rest.units - live.units);
}

void posting::give(const std::string& asset, amount units) {
  const auto& terms = s_.catalog.terms_of(asset);
  if (terms.has_expired(s_.now)) return add_capped(discarded_[asset], units);
  if (terms.unique) {
    for (amount made = 0; made < units; ++made) receive({.item = to_item({asset}, s_), .step = 0});
    return;
  }
  if (auto* lots = lots_of(asset)) lots->gain(units);
  if (auto* paid = paid_lots_of(asset)) paid->gain(units, std::exchange(payment_, nullptr));
  credit(asset, units);
}

void posting::receive(const std::string& asset, const parcel& theirs) {
  if (auto* lots = lots_of(asset)) lots->receive(theirs.lots);
  if (auto* paid = paid_lots_of(asset)) {
    paid->receive(theirs.paid);
    paid->gain(theirs.units - units_in(theirs.paid), nullptr);
  }
  credit(asset, theirs.units);
}

void posting::put_back(const std::string& asset, const parcel& own) {
  if (auto* lots = lots_of(asset)) lots->receive(own.lots);
  if (auto* paid = paid_lots_of(asset)) paid->put_back(own.paid, lot_flow::moved);
  credit(asset, own.units);
}

void posting::give_back(const std::string& asset, parcel spent, lot_flow flow) {
  const auto lapsed = count_lapsed(asset, spent.units, spent.lots, s_);
  if (lapsed != 0) discarded_[asset] = lapsed;
  if (auto* lots = lots_of(asset)) lots->receive(spent.lots);
  if (auto* paid = paid_lots_of(asset)) {
    // These left before the asset was paid.
    if (const auto loose = spent.units - units_in(spent.paid); loose > 0)
      spent.paid.push_back({.units = loose});
    paid->put_back(spent.paid, flow);
  }
  credit(asset, spent.units - lapsed);
}

void posting::undo_debt(const std::string& asset, amount units, const paid_lots& usual) {
  const auto ended = std::min(units, owed(asset));
  if (ended != 0) debts_.try_emplace(asset, debt_record{asset}).first->second.repaid += ended;
  auto back = paid_lots_of(asset)->take_repayments(units - ended);
  std::ranges::move(slice_from_end(usual, 0, units - ended - units_in(back)), std::back_inserter(back));
  give_back(asset, {.units = units - ended, .paid = std::move(back)}, lot_flow::refunded);
}

void posting::refund_money(const std::string& asset, lot_slot slot, amount money) {
  if (auto* paid = paid_lots_of(asset)) paid->refund_money(slot, money);
}

void posting::credit(const std::string& asset, amount units) {
  post(asset, units);
  repay(asset, std::min(units, owed(asset)));
}

void posting::repay(const std::string& asset, amount units) {
  if (units == 0) return;
  debts_.try_emplace(asset, debt_record{asset}).first->second.repaid += units;
  if (auto* lots = lots_of(asset)) lots->repay(units);
  if (auto* paid = paid_lots_of(asset)) paid->repay(units);
  post(asset, -units);
}

amount posting::owed(const std::string& asset) const {
  const auto* changed = find(debts_, asset);
  return account_.owed(asset) + (changed != nullptr ? changed->change() : 0);
}

void posting::make(const new_item& wanted) {
  auto made = to_item(wanted, s_);
  if (admit(made.asset, 1, past_cap::refused, made.until.has_value()) == 0) return;
  receive({.item = std::move(made), .step = 0});
}

void posting::step(item_record last, item_place place, amount change) {
  post(last.item.asset, change);
  if (last.item.until && (place == item_place::destroyed || place == item_place::passed_on))
    --rented_[last.item.asset];
  last.item.change = change;
  last.place = place;
  ++last.step;
  records_.emplace_back(std::move(last));
}

void posting::receive(item_record last) {
  last.slot = 0;
  if (last.item.until) ++rented_[last.item.asset];
  step(std::move(last), item_place::inventory, 1);
}

void posting::give_back(item_record last) {
  has_lapsed(last.item, s_.now) ? add_capped(discarded_[last.item.asset], 1) : receive(std::move(last));
}

void posting::post(const std::string& asset, amount change) {
  lines_.reserve(2);
  auto line = std::ranges::lower_bound(lines_, asset, {}, &ledger_line::asset);
  if (line == lines_.end() || line->asset != asset)
    line = lines_.insert(line, {asset, 0, account_.balance(asset)});
  line->change += change;
  line->balance_after += change;
}

void posting::take_lots(const std::string& asset, amount units, lot_flow flow) {
  if (auto* lots = lots_of(asset)) lots->take(units);
  if (auto* paid = paid_lots_of(asset)) paid->take(units, flow);
}

lot_posting* posting::lots_of(const std::string& asset) {
  if (!s_.catalog.index.has_lots || !s_.catalog.terms_of(asset).has_lots) return nullptr;
  return &lots_.try_emplace(asset, account_, asset, s_).first->second;
}

paid_posting* posting::paid_lots_of(const std::string& asset) {
  if (!s_.catalog.is_paid(asset)) return nullptr;
  return &paid_.try_emplace(asset, account_, asset, s_).first->second;
}

amount posting::admit(const std::string& asset, amount units, past_cap otherwise,
                      std::optional<bool> is_rental) {
  const auto& terms = s_.catalog.terms_of(asset);
  if ((!terms.discards_overflow && otherwise == past_cap::refused) || terms.has_expired(s_.now)) return units;
  const auto kept = std::min(room_for(asset, is_rental), units);
  if (terms.unique && kept != 0) beside_rentals_[asset] += std::max<amount>(kept - room_for(asset, true), 0);
  if (kept == units) return kept;
  add_capped((terms.overflow_into.empty() ? discarded_ : converted_)[asset], units - kept);
  for (const auto& [becomes, rate] : terms.overflow_into)
    add_capped(proceeds_[becomes], capped_product(rate, units - kept));
  return kept;
}

void posting::give_all(const amounts& goods, amount quantity, past_cap otherwise) {
  for (const auto& [asset, unit] : goods) give(asset, admit(asset, unit * quantity, otherwise));
  for (const auto& [asset, units] : std::exchange(proceeds_, {})) give(asset, admit(asset, units, otherwise));
}

std::optional<refusal> posting::check_gain(const ledger_line& line, amount max) const {
  const auto aside = account_.on_hold(line.asset);
  const auto has = line.balance_after - line.change + aside;
  if (const auto gain = line.change - amount_in(beside_rentals_, line.asset); gain <= 0 || has + gain <= max)
    return std::nullopt;
  return cap_exceeded(
      line.asset, has, max,
      fmt::format("has {} {}{}, and {} more would pass the cap of {}", has, line.asset,
                  aside != 0 ? fmt::format(", {} of them on hold", aside) : "", line.change, max));
}

std::optional<refusal> posting::check_caps(const draw_plan& plan) const {
  for (const auto& line : lines_) {
    // An account may be above a cap that was lowered. It can still spend.
    if (line.change <= 0) continue;
    if (auto refused = check_gain(line, cap_of(s_.catalog.terms_of(line.asset)))) return refused;
  }
  if (auto refused = check_prizes(plan)) return refused;
  return s_.catalog.bags.empty() ? std::nullopt : check_bags(*this, plan, s_);
}

std::optional<refusal> posting::check_bounds() const {
  for (const auto& line : lines_) {
    if (owed(line.asset) > max_amount) {
      return cap_exceeded(line.asset, account_.owed(line.asset), max_amount,
                          fmt::format("would owe more than {} {}", max_amount, line.asset));
    }
    if (line.change <= 0) continue;
    if (auto refused = check_gain(line, s_.catalog.terms_of(line.asset).most_periods())) return refused;
  }
  return std::nullopt;
}

std::optional<refusal> posting::check_prizes(const draw_plan& plan) const {
  if (plan.empty()) return std::nullopt;
  const auto excess = find_excess(plan, s_.catalog, [this](const auto& asset) { return room_for(asset); });
  if (!excess) return std::nullopt;
  const auto& [asset, most] = *excess;
  const auto has = balance(asset) + account_.on_hold(asset);
  const auto max = cap_of(s_.catalog.terms_of(asset));
  return cap_exceeded(
      asset, has, max,
      fmt::format("has {} {}, and the draws could give {} more, which would pass the cap of {}", has, asset,
                  most, max));
}

amount posting::room_for(const std::string& asset, std::optional<bool> is_rental) const {
  const auto& terms = s_.catalog.terms_of(asset);
  auto counted = balance(asset) + account_.on_hold(asset);
  if (terms.unique && terms.discards_overflow && !is_rental.value_or(terms.item_lasts.has_value()))
    counted -= count_rentals(account_, asset) + amount_in(rented_, asset);
  return std::max<amount>(cap_of(terms) - counted, 0) + owed(asset);
}

void posting::close(effects& made) {
  for (auto& [asset, lots] : lots_) {
    const auto* debt = find(debts_, asset);
    std::move(lots).close(balance(asset) - account_.balance(asset) + (debt != nullptr ? debt->repaid : 0),
                          records_);
  }
  for (auto& [asset, paid] : paid_) std::move(paid).close(records_);
  for (const auto& [asset, changed] : debts_) {
    records_.emplace_back(changed);
    records_.emplace_back(set_units<marks::debt>(asset, owed(asset), s_.now));
  }
  if (!s_.catalog.index.regenerating.empty()) note_regen_so_far(account_, lines_, records_, s_);
  note_first_rental(account_, records_, s_);
  add_rentals(rented_, account_, records_, s_);
  std::erase_if(lines_, [](const auto& line) { return line.change == 0; });
  if (account_.id() != s_.request.account) {
    made.others.push_back({account_.id(), std::move(lines_), std::move(records_)});
    return;
  }
  made.lines = std::move(lines_);
  made.remarks.discarded = std::move(discarded_);
  made.remarks.converted = std::move(converted_);
  std::ranges::move(records_, std::back_inserter(made.records));
}

outcome posting::finish(effects made) {
  if (auto refused = check_caps()) return *refused;
  close(made);
  return made;
}

amount posting::cap_of(const asset_terms& terms) const {
  const bool is_lifted =
      terms.max != max_amount && (s_.request.force || s_.catalog.is_uncapped(account_.id()));
  return std::min(is_lifted ? max_amount : terms.max, terms.most_periods());
}

refusal posting::cap_exceeded(const std::string& asset, amount has, amount max, std::string message) const {
  return {.error = error_code::cap_exceeded,
          .message = std::move(message),
          .details = {.account = account_.id(), .asset = asset, .held = has, .max = max},
          .is_passed_by_force = max != max_amount};
}

refusal posting::insufficient(const std::string& asset, amount needed, amount has) const {
  return {error_code::insufficient,
          fmt::format("needs {} {}, has {}", needed, asset, has),
          {.account = account_.id(), .asset = asset, .needed = needed, .held = has}};
}

}  // namespace bursar::economy
