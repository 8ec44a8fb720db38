#include "economy/totals/totals.hpp"

#include "economy/request/limits.hpp"
#include "economy/request/requests.hpp"

namespace bursar::economy {
namespace {

debt_record debt_in(const entry& stored, const std::string& asset) {
  debt_record found;
  stored.for_each<debt_record>([&](const debt_record& each) {
    if (each.asset == asset) found = each;
  });
  return found;
}

bool changes_lots_of(const entry& stored, const std::string& asset) {
  return stored.count_if<paid_record>([&](const paid_record& lots) { return lots.asset == asset; }) != 0;
}

}  // namespace

std::array<total_key, 2> wider_keys(const total_key& hour) {
  auto day = hour;
  day.span = time_span::day;
  day.from = day.until = {};
  auto stretch = day;
  stretch.span = time_span::stretch;
  stretch.day = stretch_of(hour.day);
  if (hour.book != book::paid && hour.book != book::unpaid) stretch.cause.clear();
  return {std::move(day), std::move(stretch)};
}

total_sums& total_sums::operator+=(const total_sums& more) {
  entries += more.entries;
  made += more.made;
  destroyed += more.destroyed;
  money += more.money;
  return *this;
}

void recipients::add(const std::string& account, amount units) {
  auto known = std::ranges::find(counts_, account, &list::value_type::first);
  if (known == counts_.end()) known = counts_.emplace(known, account, 0);
  known->second = std::clamp(known->second + units, -max_amount, max_amount);
  const auto has_some = [](const auto& each) { return each.second > 0; };
  if (std::ranges::count_if(counts_, has_some) > capacity) {
    auto least = max_amount;
    for (const auto& each : counts_) least = has_some(each) ? std::min(least, each.second) : least;
    for (auto& each : counts_) each.second -= has_some(each) ? least : 0;
  }
  std::erase_if(counts_, [](const auto& each) { return each.second == 0; });
}

total& total::operator+=(const total& more) {
  sums += more.sums;
  for (const auto& [account, units] : more.largest.all()) largest.add(account, units);
  return *this;
}

total total::operator-() const {
  total undone{-sums};
  for (const auto& [account, units] : largest.all()) undone.largest.add(account, -units);
  return undone;
}

std::string cause_of(const request& asked) {
  const auto deal = deal_names_of(asked);
  std::string cause{op_name(asked)};
  if (!deal.offer.empty() || !deal.reward.empty()) cause.append(":").append(deal.offer).append(deal.reward);
  return cause;
}

total_map with_wider_totals(total_map hours) {
  total_map wider;
  for (const auto& [key, hour] : hours) {
    auto [day, stretch] = wider_keys(key);
    wider[std::move(day)] += hour;
    wider[std::move(stretch)].sums += hour.sums;
  }
  hours.merge(wider);
  return hours;
}

void hourly_count::add(const entry& stored, const calendar& days) {
  if (const auto& refused = stored.remarks.refusal;
      refused && refused->error == error_code::ceiling_reached) {
    turn_to(stored.time, days);
    key_.cause = refused->details.account;
    count(book::ceilings, refused->details.asset, refused->details.needed.value_or(0));
  }
  if (!stored.is_applied()) return;
  turn_to(stored.time, days);
  if (const auto* paid = payment_of(*stored.request);
      paid != nullptr && !summary_of(*stored.request).migrates)
    count_payment(*paid);
  stored.for_each<overflow_record>([&](const overflow_record& each) { count_overflow(stored, each); });
  stored.for_each<paid_record>([this](const paid_record& lots) { count_lots(lots); });
  const bool is_a_move = !changes_supply(stored);
  stored.for_each_gain([&](const std::string& asset, amount gain) {
    const auto debt = debt_in(stored, asset);
    // The sides of a move cancel out, but for what one gets back and another only owes.
    const auto units = wide_amount{is_a_move ? 0 : gain + debt.moved} + debt.owed;
    count_supply(stored, asset, units, debt);
    if (!changes_lots_of(stored, asset)) count_unpaid(stored, asset, units, debt);
  });
}

void hourly_count::turn_to(timestamp time, const calendar& days) {
  using namespace std::chrono;
  // An edited row may have any time.
  time = std::clamp<timestamp>(time, sys_days{year{1000} / 1 / 1}, sys_days{year{9999} / 12 / 31});
  if (time < day_.begins || time >= day_.ends || days != calendar_) {
    calendar_ = days;
    day_ = days.day_at(time);
  }
  const timestamp hour = floor<hours>(time);
  key_.day = day_.date;
  key_.from = std::max(hour, day_.begins);
  key_.until = std::min<timestamp>(hour + 1h, day_.ends);
}

total& hourly_count::count(std::string_view book, const std::string& asset, wide_amount units) {
  key_.book = book;
  key_.asset = asset;
  auto& sum = hours_[key_];
  ++sum.sums.entries;
  units > 0 ? sum.sums.made += units : sum.sums.destroyed -= units;
  return sum;
}

void hourly_count::count_supply(const entry& stored, const std::string& asset, wide_amount units,
                                const debt_record& debt) {
  if (units != 0) {
    key_.cause = cause_of(*stored.request);
    auto& sum = count(book::supply, asset, units);
    if (units > 0)
      sum.largest.add(stored.account, static_cast<amount>(std::min<wide_amount>(units, max_amount)));
  }
  if (debt.repaid == 0) return;
  key_.cause = "debt";
  count(book::supply, asset, -wide_amount{debt.repaid});
}

void hourly_count::count_unpaid(const entry& stored, const std::string& asset, wide_amount units,
                                const debt_record& debt) {
  const auto count_in = [&](lot_flow flow, wide_amount change) {
    if (change == 0) return;
    key_.cause = cause_of(flow);
    count(book::unpaid, asset, change);
  };
  count_in(lot_flow::refunded, -wide_amount{debt.repaid});
  if (units == 0) return;
  if (!changes_supply(stored)) return count_in(lot_flow::bought, units);
  if (summary_of(*stored.request).migrates) return count_in(lot_flow::migrated, units);
  if (is_any_of<chargeback>(*stored.request)) return count_in(lot_flow::refunded, units);
  if (is_any_of<refund>(*stored.request))
    return count_in(units > 0 ? lot_flow::spent : lot_flow::refunded, units);
  count_in(units > 0 ? lot_flow::bought : lot_flow::spent, units);
}

void hourly_count::count_overflow(const entry& stored, const overflow_record& overflow) {
  for (const auto& [asset, units] : overflow.changes) {
    key_.cause = "overflow";
    count(book::supply, asset, units);
    if (changes_lots_of(stored, asset)) continue;
    key_.cause = cause_of(units > 0 ? lot_flow::bought : lot_flow::spent);
    count(book::unpaid, asset, units);
  }
}

void hourly_count::count_payment(const payment& paid) {
  key_.cause.clear();
  key_.currency = paid.currency;
  key_.store = paid.store;
  count(book::payments, "", 0).sums.money += paid.amount;
  key_.currency.clear();
  key_.store.clear();
}

void hourly_count::count_lots(const paid_record& lots) {
  for (const auto& each : lots.changes) {
    if (each.flow == lot_flow::moved) continue;
    key_.cause = cause_of(each.flow);
    key_.currency = each.left.currency;
    key_.store = each.left.store;
    count(book::paid, lots.asset, each.units).sums.money += each.money;
  }
  key_.currency.clear();
  key_.store.clear();
}

}  // namespace bursar::economy
