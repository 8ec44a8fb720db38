#include "economy/rules/paid_posting.hpp"

#include <fmt/format.h>

#include "economy/ensure.hpp"

namespace bursar::economy {
namespace {

/// Each is stored again with every change. An account that has more reads rows once for each so many that it
/// uses up.
constexpr std::size_t lots_in_a_mark = 8;

constexpr std::size_t repayments_kept = 64;

}  // namespace

paid_posting::paid_posting(const account_view& account, std::string asset, const situation& s)
    : account_(account), s_(s), record_{std::move(asset)} {
  if (const auto* kept = account.find_mark<marks::paid>(record_.asset)) {
    in_lots_ = kept->units;
    for (const auto& each : kept->oldest) lots_.emplace_hint(lots_.end(), each.slot, each);
    if (units_in(kept->oldest) != in_lots_) known_to_ = lots_.empty() ? loose_slot : lots_.rbegin()->first;
  }
  loose_ = std::max<amount>(account.balance(record_.asset) - in_lots_, 0);
}

void paid_posting::take(amount units, lot_flow flow) {
  auto parts = take_oldest(units, flow, counting::counted);
  if (flow == lot_flow::moved) std::ranges::move(parts, std::back_inserter(taken_));
}

amount paid_posting::take_whole_lots(std::size_t& lots_left, lot_flow flow) {
  auto units = units_in(take_oldest(loose_, flow, counting::free));
  for (; lots_left != 0 && in_lots_ > 0; --lots_left) {
    // Without a lot, this notes the obstacle.
    const auto* next = oldest();
    units += units_in(take_oldest(next != nullptr ? next->units : in_lots_, flow, counting::free));
    if (next == nullptr) break;
  }
  return units;
}

paid_lots paid_posting::take_back(amount units, const paid_lots& given, lot_flow flow) {
  paid_lots parts;
  for (const auto& each : given) {
    if (units == 0 || each.slot == loose_slot) continue;
    // It goes on past a guess, so that one load brings them all.
    auto& own = lot_at(each.slot);
    if (own.units > 0 && may_take_a_lot())
      units -= parts.emplace_back(take_from(own, std::min(units, own.units), flow)).units;
  }
  std::ranges::move(take_oldest(units, flow, counting::counted), std::back_inserter(parts));
  return parts;
}

void paid_posting::repay(amount units) {
  // A draw may have given them, and no bound may depend on a roll.
  add_repayments(take_oldest(units, lot_flow::refunded, counting::free));
}

void paid_posting::add_repayments(paid_lots parts) {
  auto& kept = repayments();
  for (auto& each : parts) {
    each.slot = loose_slot;
    const bool cost_nothing = each.currency.empty() && !kept.empty() && kept.back().currency.empty();
    cost_nothing ? add_capped(kept.back().units, each.units) : kept.push_back(std::move(each));
  }
  if (kept.size() > repayments_kept) kept.erase(kept.begin(), kept.end() - repayments_kept);
}

paid_lots paid_posting::take_repayments(amount units) {
  if (units == 0) return {};
  auto& kept = repayments();
  auto parts = slice_from_end(kept, 0, units);
  kept = slice_from_end(kept, units, max_amount);
  for (auto& each : parts) each.slot = new_slot;
  return parts;
}

paid_lots& paid_posting::repayments() {
  if (repayments_) return *repayments_;
  const auto* kept = account_.find_mark<marks::repayments>(record_.asset);
  return repayments_.emplace(kept != nullptr ? kept->parts : paid_lots{});
}

paid_lots paid_posting::take_oldest(amount units, lot_flow flow, counting bound) {
  paid_lots parts;
  const auto take_loose = [&](amount some) {
    if (some != 0) note(flow, parts.emplace_back(paid_lot{.units = some}), -1, {});
    units -= some;
  };
  const auto loose = std::min(units, loose_);
  loose_ -= loose;
  take_loose(loose);
  while (units > 0) {
    auto* next = oldest();
    if (next == nullptr) {
      s_.books.note_obstacle(
          {error_code::database, fmt::format("account {} lacks some lots of {}; run an audit",
                                             in_quotes(account_.id()), in_quotes(record_.asset))});
      break;
    }
    if (bound == counting::counted && !may_take_a_lot()) break;
    units -= parts.emplace_back(take_from(*next, std::min(units, next->units), flow)).units;
  }
  // Past an obstacle, only so that the rule can end.
  take_loose(units);
  return parts;
}

bool paid_posting::may_take_a_lot() {
  if (s_.books.count_lot_taken() <= max_lots_taken) return true;
  const auto* way = is_any_of<refund, chargeback>(s_.request)
                        ? "hold some of the units, refund with debt, and release the holds"
                    : is_any_of<merge>(s_.request) ? "merge the other way, or first transfer some with force"
                                                   : "take less at a time";
  s_.books.note_obstacle({error_code::bad_request,
                          fmt::format("one request takes from at most 20000 lots of paid assets; {}", way)});
  return false;
}

paid_lot paid_posting::take_from(paid_lot& from, amount units, lot_flow flow) {
  auto part = split_off(from, units);
  in_lots_ -= units;
  note(flow, part, -1, from);
  return part;
}

paid_lot* paid_posting::oldest() {
  while (true) {
    if (const auto first = lots_.begin(); first != lots_.end() && first->first <= known_to_) {
      if (first->second.units > 0) return &first->second;
      lots_.erase(first);
      continue;
    }
    if (known_to_ == std::numeric_limits<lot_slot>::max()) return nullptr;
    auto next = s_.books.find_lots({account_.id(), record_.asset, 0, known_to_});
    for (auto& each : next.lots) lots_.try_emplace(each.slot, std::move(each));
    known_to_ = next.last;
  }
}

paid_lot& paid_posting::lot_at(lot_slot slot) {
  const auto [found, is_new] = lots_.try_emplace(slot);
  if (is_new && slot > known_to_) found->second = s_.books.find_lot({account_.id(), record_.asset, 0, slot});
  return found->second;
}

void paid_posting::gain(amount units, const payment* paid) {
  if (units == 0) return;
  add_new(paid != nullptr ? paid_lot{new_slot, units, paid->amount, paid->currency, paid->store}
                          : paid_lot{new_slot, units},
          lot_flow::bought, loose_slot);
}

void paid_posting::receive(const paid_lots& parts) {
  for (const auto& each : parts) add_new(each, lot_flow::moved, each.slot);
}

void paid_posting::add_new(paid_lot made, lot_flow flow, lot_slot came_from) {
  ensure(++arrivals_ < lot_slots_in_an_entry, "too many lots come to an account at once");
  made.slot = account_.next_sequence() * lot_slots_in_an_entry + arrivals_;
  in_lots_ += made.units;
  note(flow, made, 1, made);
  record_.changes.back().came_from = came_from;
  lots_.emplace_hint(lots_.end(), made.slot, std::move(made));
}

void paid_posting::put_back(const paid_lots& parts, lot_flow flow) {
  for (const auto& each : parts) {
    if (each.slot == new_slot) {
      add_new(each, flow, loose_slot);
    } else if (each.slot == loose_slot) {
      loose_ += each.units;
      note(flow, each, 1, {});
    } else {
      auto& joined = lot_at(each.slot);
      joined = {each.slot, joined.units + each.units, joined.money + each.money, each.currency, each.store};
      in_lots_ += each.units;
      note(flow, each, 1, joined);
    }
  }
}

void paid_posting::refund_money(lot_slot slot, amount money) {
  auto& own = lot_at(slot);
  money = std::clamp(money, own.money - max_amount, own.money);
  if (own.units == 0 || money == 0) return;
  own.money -= money;
  note(lot_flow::refunded, {slot, 0, money}, -1, own);
}

void paid_posting::set_aside() {
  // A price that names an asset and its pool takes from one lot twice.
  std::map<lot_slot, paid_lot> by_slot;
  for (const auto& each : std::exchange(taken_, {})) {
    const auto [joined, is_new] = by_slot.try_emplace(each.slot, each);
    if (is_new) continue;
    joined->second.units += each.units;
    joined->second.money += each.money;
  }
  for (const auto& [slot, each] : by_slot) note(lot_flow::moved, each, 1, each, account_.next_sequence());
}

void paid_posting::end_hold(sequence_number hold, const paid_lots& captured, lot_flow flow,
                            const paid_lots& rest) {
  const auto emptied = [](const paid_lot& part) {
    return paid_lot{part.slot, 0, 0, part.currency, part.store};
  };
  for (const auto& each : captured)
    note(flow, each, -1, !rest.empty() && rest.front().slot == each.slot ? rest.front() : emptied(each),
         hold);
  for (const auto& each : rest) note(lot_flow::moved, each, -1, emptied(each), hold);
}

void paid_posting::note(lot_flow flow, const paid_lot& part, amount sign, const paid_lot& left,
                        sequence_number hold) {
  record_.changes.push_back(
      {flow, sign * part.units, sign * part.money, part.slot == loose_slot ? paid_lot{} : left, hold});
}

void paid_posting::close(std::vector<record>& records) && {
  if (repayments_) {
    records.emplace_back(repayments_->empty()
                             ? delete_mark<marks::repayments>(record_.asset)
                             : put_mark(record_.asset, marks::repayments{std::move(*repayments_), s_.now}));
  }
  if (record_.changes.empty()) return;
  marks::paid kept{in_lots_, s_.now};
  for (auto& [slot, each] : lots_) {
    if (slot > known_to_ || kept.oldest.size() == lots_in_a_mark) break;
    if (each.units > 0) kept.oldest.push_back(std::move(each));
  }
  if (in_lots_ > 0) {
    records.emplace_back(put_mark(record_.asset, std::move(kept)));
  } else if (account_.find_mark<marks::paid>(record_.asset) != nullptr) {
    records.emplace_back(delete_mark<marks::paid>(record_.asset));
  }
  records.emplace_back(std::move(record_));
}

}  // namespace bursar::economy
