// The model's stamina, coupons and chest. It has time act on every account as it passes, unlike the engine.
#include <utility>

#include "economy/draws/dice.hpp"
#include "tests/economy/model.hpp"

namespace bursar::test {

using namespace std::chrono_literals;

model::model(std::string secret, timestamp start, const std::vector<std::string>& accounts)
    : secret_(std::move(secret)), start_(start) {
  for (const auto& account : accounts) world_.wallets[account] = {{"stamina", 6}, {"token", 9}, {"vigor", 2}};
}

void model::wait(std::chrono::milliseconds time) {
  now_ += time;
  day_ = static_cast<int>(now_ / 24h);
  for (auto& each : world_.parcels) {
    if (!each.until || now_ < *each.until || each.ended != error_code::none) continue;
    each.ended = error_code::hold_expired;
    hand_out(each, each.account);
  }
  pass_the_season(time);
  for (auto& [account, held] : world_.wallets) {
    auto& timers = world_.timers[account];
    for (timers.rested += time; timers.rested >= 2s && held["stamina"] < 6; timers.rested -= 2s)
      ++held["stamina"];
    if (held["stamina"] >= 6) timers.rested = {};
    timers.lapsed.insert(timers.coupons.begin(), timers.coupons.upper_bound(now_));
    timers.coupons.erase(timers.coupons.begin(), timers.coupons.upper_bound(now_));
    held["coupon"] = std::ssize(timers.coupons);
  }
}

model::coupons model::take_coupons(const std::string& account, amount units) {
  take(world_.wallets[account], "coupon", units);
  auto& held = world_.timers[account].coupons;
  coupons taken;
  while (std::ssize(taken) < units && !held.empty()) taken.insert(held.extract(held.begin()));
  return taken;
}

void model::give_coupons(const std::string& account, const coupons& given) {
  auto& held = world_.timers[account].coupons;
  held.insert(given.upper_bound(now_), given.end());
  world_.wallets[account]["coupon"] = std::ssize(held);
}

void model::refund_coupons(const refund& op, amount change) {
  if (change < 0) return give_coupons(account_, coupons_of_.at(op.of));
  auto& held = world_.timers[account_].coupons;
  for (const auto lapses : coupons_of_.at(op.of)) {
    if (world_.timers[account_].lapsed.extract(lapses)) --change;
    if (!held.extract(lapses)) continue;
    --wallet()["coupon"];
    --change;
  }
  take_coupons(account_, op.partial ? std::min(change, wallet()["coupon"]) : change);
}

void model::buy_vip() {
  require_not_frozen(account_);
  require(wallet()["coupon"] >= 1, error_code::not_eligible);
  require(std::exchange(world_.timers[account_].vip_from, now_ + 3s) <= now_, error_code::limit_reached);
  ++wallet()["free"];
}

void model::open_chest() {
  play(spend{{{"stamina", 2}}});
  require(wallet()["sword"] + on_hold(account_)["sword"] == 0, error_code::cap_exceeded);
  auto& counts = world_.timers[account_];
  for (int draw = 0; draw < 2; ++draw) {
    economy::dice cast{secret_, account_, "chest", counts.draws++};
    if (cast.below(4) == 0 || ++counts.pity == 3) {
      counts.pity = 0;
      ++wallet()["sword"];
      continue;
    }
    cast.below(3);
    wallet()["gold"] += 1 + cast.below(4);
  }
}

void model::play(const reset& op) {
  if (op.table.empty()) world_.timers[account_].pity = 0;
  if (!op.table.empty()) world_.timers[account_].box = full_box();
}

}  // namespace bursar::test
