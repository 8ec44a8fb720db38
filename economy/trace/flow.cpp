#include "economy/trace/flow.hpp"

#include <utility>

#include "economy/log/places.hpp"
#include "economy/proportion.hpp"

namespace bursar::economy {
namespace {

amount take_up_to(amount wanted, amount& from) {
  const auto taken = std::clamp<amount>(wanted, 0, from);
  from -= taken;
  return taken;
}

/// What is left, what is in goods, and what refunds and plans have taken, may add up to no more than was
/// given.
void keep_within_given(traced_shares::mapped_type& accounts) {
  absl::int128 excess = 0;
  for (const auto& [id, share] : accounts)
    excess += share.left().units + share.converted + share.undone + share.recovered - share.given;
  const auto trim = [&](traced_units& left, traced_share& share) {
    if (excess <= 0 || !left.items.empty()) return;
    const auto units =
        take_up_to(static_cast<amount>(std::min<absl::int128>(excess, left.units)), left.units);
    share.spent += units;
    excess -= units;
  };
  for (auto& [id, share] : accounts) {
    for (auto& [hold, held] : share.on_hold) trim(held, share);
    std::erase_if(share.on_hold, [](const auto& each) { return each.second.units == 0; });
  }
  for (auto& [id, share] : accounts) trim(share.in_hand, share);
}

}  // namespace

traced_units traced_share::left() const {
  auto all = in_hand;
  for (const auto& [hold, held] : on_hold) {
    all.units += held.units;
    all.items.insert(all.items.end(), held.items.begin(), held.items.end());
  }
  return all;
}

unit_flow::unit_flow(log_reader read, const catalog& terms, std::set<std::string> others)
    : read_(std::move(read)), terms_(terms), assets_(std::move(others)) {
  for (const auto& [pool, members] : terms.pools) {
    for (const auto& member : members) pools_.emplace(member, pool);
  }
}

void unit_flow::follow(std::span<const entry> origins) {
  for (const auto& origin : origins) {
    for (const auto& [what, units] : origins_[{origin.transaction, origin.account}] = gains_of(origin))
      assets_.insert(what.asset);
  }
  for (const auto& origin : origins) {
    for (const auto& [what, units] : gains_of(origin)) {
      auto& first = reach({origin.account, origin.sequence}, what, origin.time);
      first.given = units;
      first.is_given_by_another = !changes_supply(origin);
    }
  }
  do {
    work_out_all();
  } while (make_good_purchases());
}

void unit_flow::work_out_all() {
  while (!due_.empty()) {
    const auto next = due_.top();
    due_.pop();
    work_out(*next.in, next.sequence);
  }
}

void unit_flow::note(const entry& stored, std::span<const entry> sides) {
  auto all = movements_of(stored, sides);
  const auto* of = original_of(stored);
  const auto* given = of != nullptr ? find(origins_, std::pair{*of, account_of_original(stored)}) : nullptr;
  if (given != nullptr) {
    for (const auto& [what, units] : *given) {
      count_as_undone(stored, what, all[what]);
      count_converted_as_undone(stored, what, units, all[what]);
    }
  }
  const auto* correction = std::get_if<adjust>(&stored.request->op);
  if (correction != nullptr && correction->plan && all.empty()) {
    plans_of_items_[{stored.account, stored.batch}] = stored.request;
    ++noted_;
  }
  for (auto& [what, moved] : all) {
    if (!assets_.contains(what.asset)) continue;
    auto& path = lane_of(stored.account, what);
    if (correction != nullptr && correction->plan) path.plan_lines.push_back(stored.request);
    if (const auto earlier = std::max({moved.ended_hold, moved.refunded, moved.returned_to}); earlier != 0)
      lane_undone(path, moved).sequels[earlier].push_back({&path, stored.sequence});
    if (moved.found_after > 0 && moved.found_after < stored.sequence) {
      add_capped(path.taken_after[moved.found_after], std::exchange(moved.used, 0));
      path.turns.try_emplace(moved.found_after, turn{stored.time});
    }
    if (moved.exchange) ++noted_;
    if (moved.converts_holds) path.holds_converted_at = stored.sequence;
    path.turns[stored.sequence] = {stored.time, std::move(moved), stored.batch};
    ++noted_;
  }
  if (given != nullptr && is_any_of<chargeback>(*stored.request)) {
    // A reversal gives the traced goods again.
    for (const auto& [what, units] : gains_of(stored))
      reach({stored.account, stored.sequence}, what, stored.time).given = units;
  }
  if (const auto* op = std::get_if<merge>(&stored.request->op); op != nullptr && op->into != stored.account)
    accounts_[stored.account].merged_at = places_of(stored).back();
  if (stored.batch.empty()) return;
  for (const auto& giver : givers_to(stored)) {
    given_in_batches_.insert({stored.batch, giver, stored.account});
    ++noted_;
  }
}

void unit_flow::count_converted_as_undone(const entry& refund, const good& what, amount given,
                                          movement& moved) const {
  if (!terms_.terms_of(what.asset).has_converted(refund.time)) return;
  const auto rates = terms_.as_converted({{what.asset, 1}}, refund.time);
  refund.for_each_gain([&](const std::string& asset, amount gain) {
    if (const auto rate = amount_in(rates, asset); rate != 0 && gain < 0)
      moved.undone = std::max(moved.undone, std::min((rate - 1 - gain) / rate, given));
  });
}

unit_flow::lane& unit_flow::lane_of(const std::string& account, const good& what) {
  return accounts_[account].lanes.try_emplace(what, lane{account, what}).first->second;
}

unit_flow::lane& unit_flow::lane_undone(lane& own, const movement& moved) {
  return moved.refunded_in.empty() ? own : lane_of(moved.refunded_in, own.what);
}

void unit_flow::reach_successors(const lane& path, timestamp time) {
  for (auto next = accounts_[path.account].merged_at; next; next = accounts_[next->account].merged_at)
    reach(*next, path.what, time);
}

bool unit_flow::is_before(const sequel& one, const lane& path, sequence_number sequence) const {
  if (one.in == &path) return one.sequence < sequence;
  for (auto next = accounts_.at(one.in->account).merged_at; next;) {
    if (next->account == path.account) return true;
    const auto* account = find(accounts_, next->account);
    next = account != nullptr ? account->merged_at : std::nullopt;
  }
  return false;
}

unit_flow::turn& unit_flow::reach(const position& place, const good& what, timestamp time) {
  if (auto& first = accounts_[place.account].first; place.sequence < first)
    read_(place.account, place.sequence - 1, std::exchange(first, place.sequence));
  auto& path = lane_of(place.account, what);
  const auto [found, is_new] = path.turns.try_emplace(place.sequence, turn{time});
  if (is_new && found != path.turns.begin()) found->second.in_hand = std::prev(found)->second.in_hand;
  make_due(path, place.sequence);
  return found->second;
}

void unit_flow::make_due(lane& path, sequence_number sequence) {
  auto& due = path.turns.at(sequence);
  if (!std::exchange(due.is_due, true)) due_.push({{due.time, ++tickets_}, &path, sequence});
}

void unit_flow::work_out(lane& path, sequence_number sequence) {
  const auto place = path.turns.find(sequence);
  auto& now = place->second;
  const auto& moved = now.moved;
  now.is_due = false;
  auto hand = place == path.turns.begin() ? 0 : std::prev(place)->second.in_hand;

  const bool is_past_conversion = path.holds_converted_at != 0 && sequence > path.holds_converted_at;
  auto in_hold = is_past_conversion ? 0 : parked_by(path, moved.ended_hold);
  auto captured = take_up_to(moved.captured, in_hold);
  deliver(path, now, moved.ended_hold != 0 ? captured : hand);
  const auto used = moved.converts_holds ? converted_in_holds(path) : take_up_to(moved.used, hand);
  const auto parked = used + take_up_to(moved.set_aside, hand);
  const auto& undone = lane_undone(path, moved);
  const auto paid = parked_by(undone, moved.refunded);
  auto back = std::clamp<amount>(paid - given_back_before(undone, path, sequence), 0, moved.given_back);
  amount bought = 0;
  if (now.exchanged) {
    bought = share_bought(path.what, *now.exchanged);
    amount bought_back = 0;
    for (const auto& [goods, share] : now.exchanged->replaced)
      bought_back = std::max(bought_back, paid - proportion(paid, share.second - share.first, share.second));
    take_up_to(bought_back, back);
  }
  amount arrived = 0;
  for (const auto& [sender, units] : now.arrivals) arrived += units;
  // A traced transaction may bring units that are marked already.
  now.received = std::max({arrived, now.given - back, bought});
  hand += in_hold + back + now.received;
  now.spent = captured + used - back + take_up_to(moved.repaid, hand);
  const auto* planned = find(path.taken_after, sequence);
  const auto taken_later = planned != nullptr ? take_up_to(*planned, hand) : 0;
  now.spent += taken_later;
  now.recovered = taken_later + (moved.by_plan ? used : 0);

  if (std::exchange(now.in_hand, hand) != hand && std::next(place) != path.turns.end())
    make_due(path, std::next(place)->first);
  const bool is_same = now.parked == parked && now.bought == bought;
  now.parked = parked;
  now.bought = bought;
  now.back = back;
  if (!is_same) reach_successors(path, now.time);
  if (!is_same && moved.set_aside != 0 && path.holds_converted_at != 0)
    make_due(path, path.holds_converted_at);
  if (const auto* later = find(path.sequels, sequence); !is_same && later != nullptr) {
    for (const auto& each : *later) make_due(*each.in, each.sequence);
  }
  if (!moved.exchange) return;
  moved.returned_to != 0 ? return_goods(path, sequence, used)
                         : pay_for_goods(path, sequence, std::max<amount>(used - now.made_good, 0));
}

void unit_flow::deliver(lane& path, turn& now, amount& from) {
  const auto& deliveries = now.moved.deliveries;
  now.delivered.resize(deliveries.size());
  for (std::size_t index = 0; index < deliveries.size(); ++index) {
    const auto units = take_up_to(deliveries[index].units, from);
    const auto more = units - std::exchange(now.delivered[index], units);
    if (more != 0) reach(deliveries[index].to, path.what, now.time).arrivals[path.account] += more;
  }
}

amount unit_flow::parked_by(const lane& path, sequence_number sequence) {
  const auto* earlier = find(path.turns, sequence);
  return earlier != nullptr ? earlier->parked : 0;
}

amount unit_flow::converted_in_holds(const lane& path) {
  amount sum = 0;
  for (const auto& [sequence, each] : path.turns) {
    const auto* ends = find(path.sequels, sequence);
    if (each.moved.set_aside != 0 && (ends == nullptr || ends->front().sequence > path.holds_converted_at))
      sum += each.parked;
  }
  return sum;
}

amount unit_flow::given_back_before(const lane& undone, const lane& path, sequence_number sequence) const {
  const auto* refunds = find(undone.sequels, path.turns.at(sequence).moved.refunded);
  if (refunds == nullptr) return 0;
  amount sum = 0;
  for (const auto& each : *refunds) sum += is_before(each, path, sequence) ? each.get().moved.given_back : 0;
  return sum;
}

void unit_flow::add_refunds_after_merges(const lane& path, traced_share& share) {
  for (const auto& [sequence, each] : path.turns) {
    if (each.back == 0 || each.moved.refunded_in.empty()) continue;
    share.received += each.back;
    share.spent += each.back;
    share.is_home_made = false;
  }
  for (const auto& [sequence, refunds] : path.sequels) {
    for (const auto& each : refunds) {
      const auto back = each.in != &path ? each.get().back : 0;
      if (back == 0) continue;
      share.spent -= back;
      share.passed_on += back;
      share.passed_to[each.in->account] += back;
    }
  }
}

void unit_flow::add_up(const lane& path, traced_share& share) const {
  const auto add = [&](amount units, traced_units& to) {
    to.units += units;
    if (units != 0 && !path.what.item.empty()) to.items.push_back(path.what.item);
  };
  for (const auto& [sequence, each] : path.turns) {
    share.received += each.received;
    share.given += each.received;
    for (const auto& [sender, units] : each.arrivals) share.given -= units;
    share.bought += each.given == 0 ? each.bought : 0;
    share.spent += each.spent;
    share.converted += still_in_goods(path, sequence);
    share.recovered += each.recovered;
    if (const auto* line =
            each.recovered != 0 ? find(plans_of_items_, std::pair{path.account, each.batch}) : nullptr)
      share.plan_lines.push_back(*line);
    if (each.bought != 0) add_own_parts_of_price(*each.exchanged, share.also_paid);
    share.undone += each.moved.undone;
    if (each.is_given_by_another || !each.arrivals.empty() || each.bought != 0) share.is_home_made = false;
    for (std::size_t index = 0; index < each.delivered.size(); ++index) {
      const auto& delivery = each.moved.deliveries[index];
      if (each.delivered[index] == 0) continue;
      share.passed_on += each.delivered[index];
      share.passed_to[delivery.to.account] += each.delivered[index];
      if (delivery.is_sale || given_in_batches_.contains({each.batch, delivery.to.account, path.account}))
        share.sellers.insert(delivery.to.account);
    }
    if (each.moved.set_aside != 0 && each.parked != 0 && !path.sequels.contains(sequence) &&
        path.holds_converted_at == 0)
      add(each.parked, share.on_hold[each.moved.hold]);
  }
  add_refunds_after_merges(path, share);
  add(path.turns.rbegin()->second.in_hand, share.in_hand);
  share.plan_lines.insert(share.plan_lines.end(), path.plan_lines.begin(), path.plan_lines.end());
  share.last = std::max(share.last, path.turns.rbegin()->first);
}

traced_shares unit_flow::shares() const {
  traced_shares all;
  for (const auto& [id, account] : accounts_) {
    for (const auto& [what, path] : account.lanes) {
      const auto has_received = [](const auto& each) {
        return each.second.received != 0 || each.second.back != 0;
      };
      if (std::ranges::any_of(path.turns, has_received)) add_up(path, all[what.asset][id]);
    }
  }
  for (auto& [asset, accounts] : all) keep_within_given(accounts);
  return all;
}

}  // namespace bursar::economy
