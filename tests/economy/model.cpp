#include "tests/economy/model.hpp"

#include <algorithm>
#include <utility>

#include "tests/support/workload.hpp"

namespace bursar::test {
namespace {

amounts without_zeros(amounts held) {
  std::erase_if(held, [](const auto& each) { return each.second == 0; });
  return held;
}

}  // namespace

bool in_any_step(const request& asked, const std::function<bool(const operation&)>& holds) {
  const auto* whole = std::get_if<batch>(&asked.op);
  return whole != nullptr ? std::ranges::any_of(whole->steps, holds, &request::op) : holds(asked.op);
}

expected model::run(const request& asked) {
  const auto identity = identity_of(asked);
  if (const auto first = world_.answers.find(identity); first != world_.answers.end()) return first->second;
  const auto before = world_;
  auto outcome = play_whole(asked);
  if (outcome.error != error_code::none) world_ = before;
  if (outcome.error == error_code::none || !asked.key.empty())
    world_.answers[identity] = {outcome.error, outcome.changes, true};
  return outcome;
}

void model::learn(const result& reply) {
  if (!reply.ok() || reply.replayed) return;
  const bool is_a_refill = reply.op == "purchase" && reply.changes.empty();
  if (std::set<std::string>{"grant", "spend", "purchase", "reward"}.contains(reply.op) &&
      reply.draws.empty() && !is_a_refill)
    refundable_[reply.transaction] = reply;
  if (refundable_.contains(reply.transaction) && reply.changes.contains("coupon")) {
    coupons_of_[reply.transaction] = world_.coupons_moved.front();
    world_.coupons_moved.pop_front();
  }
  if (reply.op == "batch") batches_[reply.transaction] = reply.steps;
  if (reply.op == "hold") std::ranges::find(world_.parcels, "", &parcel::id)->id = reply.transaction;
  for (const auto& made : reply.op == "grant" ? reply.items : std::vector<item>{})
    blade_of("").shown.id = made.id;
  for (const auto& step : reply.steps) learn(step);
}

bool model::refunds_a_batch(const request& asked) const {
  return in_any_step(asked, [&](const operation& op) {
    return std::holds_alternative<refund>(op) && batches_.contains(std::get<refund>(op).of);
  });
}

amounts model::holdings(const std::string& account) {
  return without_zeros(world_.wallets[account]);
}

amounts model::on_hold(const std::string& account) {
  amounts sum;
  for (const auto& each : world_.parcels) {
    if (each.account != account || each.ended != error_code::none) continue;
    for (const auto& [asset, units] : each.assets) sum[asset] += units;
    sum["blade"] += std::ssize(each.blades);
  }
  return without_zeros(sum);
}

std::vector<item> model::items_of(const std::string& account) {
  std::vector<item> held;
  for (const auto& each : world_.blades) {
    if (each.holder == account) held.push_back(each.shown);
  }
  return held;
}

std::string model::identity_of(const request& asked) const {
  const auto* claim = std::get_if<reward>(&asked.op);
  if (claim == nullptr) return asked.account + "/" + asked.key;
  return asked.account + "/" + claim->reward + (claim->source.empty() ? std::to_string(day_) : claim->source);
}

expected model::play_whole(const request& asked) {
  auto old = world_.wallets[asked.account];
  auto wallets_before = world_.wallets;
  auto released_before = world_.released[asked.account];
  account_ = asked.account;
  is_forced_ = asked.force;
  broken_.clear();
  std::visit([this](const auto& op) { this->play(op); }, asked.op);
  for (auto [account, held] : world_.wallets) {
    require(account == "bank" || (held["sword"] + on_hold(account)["sword"] <= 2 && held["ticket"] <= 5),
            error_code::cap_exceeded);
    if (held["stamina"] >= 6) world_.timers[account].rested = {};
    if (held["vigor"] >= 2 + held["tank"]) world_.timers[account].vigor_rested = {};
  }
  require_room(asked, std::move(wallets_before));
  if (!broken_.empty()) return {*broken_.begin()};
  expected outcome;
  for (const auto& [asset, units] : world_.released[asked.account])
    old[asset] += units - released_before[asset];
  for (const auto& [asset, held] : world_.wallets[asked.account]) {
    if (held != old[asset]) outcome.changes[asset] = held - old[asset];
  }
  return outcome;
}

void model::require(bool holds, error_code otherwise) {
  if (!holds) broken_.insert(otherwise);
}

void model::require_not_frozen(const std::string& account) {
  require(is_forced_ || !world_.frozen.contains(account), error_code::frozen);
}

void model::take(amounts& from, const std::string& asset, amount units) {
  if (asset != "gems") return require((from[asset] -= units) >= 0, error_code::insufficient);
  const auto free = std::min(from["free"], units);
  from["free"] -= free;
  require((from["paid"] -= units - free) >= 0, error_code::insufficient);
}

model::blade& model::blade_of(const std::string& id) {
  const auto found = std::ranges::find(world_.blades, id, [](const blade& each) { return each.shown.id; });
  return found != world_.blades.end() ? *found : never_made_ = {};
}

void model::require_held(const std::string& account, const item_ref& named) {
  const auto& [shown, holder] = blade_of(named.id);
  require(holder == account, error_code::item_not_held);
  require(named.revision.value_or(shown.revision) == shown.revision, error_code::item_changed);
}

void model::put_blade(const std::string& id, const std::string& holder) {
  if (const auto old = std::exchange(blade_of(id).holder, holder); !old.empty())
    --world_.wallets[old]["blade"];
  if (!holder.empty()) ++world_.wallets[holder]["blade"];
}

model::parcel& model::end_parcel(const std::string& id) {
  auto& ending = *std::ranges::find(world_.parcels, id, &parcel::id);
  const auto before = std::exchange(ending.ended, error_code::hold_closed);
  require(before == error_code::none, before);
  return ending;
}

void model::hand_out(const parcel& goods, const std::string& to) {
  if (to.empty()) return;
  for (const auto& [asset, units] : goods.assets) world_.wallets[to][asset] += units;
  for (const auto& id : goods.blades) put_blade(id, to);
}

void model::release_hold_of(const std::string& blade_id) {
  for (auto& each : world_.parcels) {
    if (each.account != account_ || each.ended != error_code::none ||
        std::ranges::count(each.blades, blade_id) == 0)
      continue;
    each.ended = error_code::hold_closed;
    hand_out(each, account_);
    for (const auto& [asset, units] : each.assets) world_.released[account_][asset] += units;
    world_.released[account_]["blade"] += std::ssize(each.blades);
  }
}

void model::play(const batch& op) {
  for (const auto& step : op.steps) {
    const bool is_claim = std::holds_alternative<reward>(step.op);
    if (is_claim && world_.answers.contains(identity_of(step)))
      return require(false, error_code::already_claimed);
    const auto outcome = play_whole(step);
    if (outcome.error != error_code::none) return;
    if (is_claim) world_.answers[identity_of(step)] = {outcome.error, outcome.changes, true};
  }
}

void model::play(const check& op) {
  require(wallet()["gold"] >= op.assets.at("gold"), error_code::insufficient);
}

void model::play(const grant& op) {
  require(is_forced_ || !world_.frozen_all.contains(account_), error_code::frozen);
  for (const auto& made : op.new_items) {
    world_.blades.push_back({{"", "blade", 1, made.data, made.bound}, account_});
    if (made.lasts) world_.blades.back().shown.until = start_ + now_ + *made.lasts;
    ++wallet()["blade"];
  }
  for (const auto& [asset, units] : op.assets) {
    if (asset == "coupon") {
      auto& made = world_.coupons_moved.emplace_back();
      while (std::ssize(made) < units) made.insert(now_ + std::chrono::seconds{2});
      return give_coupons(account_, made);
    }
    wallet()[asset] += units;
    if (asset == "blade") world_.blades.push_back({{.asset = "blade"}, account_});
  }
  wallet()["ticket"] = std::min<amount>(wallet()["ticket"], 5);
}

void model::play(const spend& op) {
  require_not_frozen(account_);
  if (op.assets.contains("coupon"))
    return world_.coupons_moved.push_back(take_coupons(account_, op.assets.at("coupon")));
  for (const auto& [asset, units] : op.assets) take(wallet(), asset, units);
  for (const auto& named : op.items) {
    require_held(account_, named);
    put_blade(named.id, "");
  }
}

void model::play(const purchase& op) {
  const auto units = op.quantity;
  if (op.offer == "vip") return buy_vip();
  if (op.offer == "chest") return open_chest();
  if (buy_of_the_season(op.offer)) return;
  if (op.offer == "sword") {
    play(spend{{{"gold", 30 * units}}});
    wallet()["sword"] += units;
  } else if (op.offer == "deal") {
    play(spend{{{"gems", 7 * units}}});
    wallet()["ticket"] += units;
    require((world_.deals[{account_, day_}] += units) <= 2, error_code::limit_reached);
  } else if (op.offer == "sell") {
    play(spend{{}, op.items});
    wallet()["gold"] += 9;
  } else {
    play(spend{{{"gold", 5 * units}}});
    wallet()["paid"] += 3 * units;
    require((world_.rare_sold += units) <= workload::rare_stock, error_code::sold_out);
  }
}

void model::play(const reward& op) {
  if (op.reward == "win") return play(grant{{{"gold", 25}, {"ticket", 2}}});
  if (op.reward == "daily") return play(grant{{{"free", 10}}});
  require(world_.used_once.insert(op.source).second, error_code::source_taken);
  play(grant{{{"paid", 20 * op.quantity}}});
}

void model::refund_steps(const refund& op) {
  batch standing;
  for (const auto& step : batches_.at(op.of)) {
    if (step.op == "check" || world_.used_once.contains(step.transaction)) continue;
    standing.steps.insert(standing.steps.begin(),
                          {.account = step.account, .op = refund{step.transaction, op.partial}});
  }
  require(!standing.steps.empty(), error_code::already_refunded);
  play(standing);
}

void model::play(const refund& op) {
  if (batches_.contains(op.of)) return refund_steps(op);
  if (!refundable_.contains(op.of)) return require(false, error_code::not_refundable);
  if (!world_.used_once.insert(op.of).second) return require(false, error_code::already_refunded);
  const auto& original = refundable_.at(op.of);
  auto changes = original.changes;
  if (changes.contains("coupon")) return refund_coupons(op, changes.at("coupon"));
  changes.erase("blade");
  for (const auto& each : original.items) {
    if (op.partial && each.change == 1) release_hold_of(each.id);
  }
  bool short_of_some =
      std::ranges::any_of(changes, [&](const auto& each) { return wallet()[each.first] < each.second; });
  require(op.partial || !short_of_some, error_code::insufficient);
  for (const auto& each : original.items) {
    if (each.change != 1) continue;
    if (!op.partial) require_held(account_, {each.id, each.revision});
    const bool is_there = blade_of(each.id).holder == account_;
    if (is_there) put_blade(each.id, "");
    short_of_some = short_of_some || !is_there;
  }
  for (const auto& [asset, change] : changes) {
    if (change > 0 || !short_of_some) wallet()[asset] = std::max<amount>(wallet()[asset] - change, 0);
  }
  for (const auto& each : original.items) {
    if (each.change == -1 && !short_of_some && (!each.until || start_ + now_ < *each.until))
      put_blade(each.id, account_);
  }
}

void model::play(const adjust& op) {
  for (const auto& [asset, change] : op.changes) take(wallet(), asset, -change);
}

void model::play(const transfer& op) {
  for (const auto& move : op.moves) {
    require_not_frozen(move.from);
    require_not_frozen(move.to);
    if (move.assets.contains("coupon"))
      return give_coupons(move.to, take_coupons(move.from, move.assets.at("coupon")));
    require(!move.assets.contains("ticket"), error_code::not_tradable);
    for (const auto& [asset, units] : move.assets) take(world_.wallets[move.from], asset, units);
    for (const auto& named : move.items) {
      require_held(move.from, named);
      require(!blade_of(named.id).shown.bound, error_code::not_tradable);
      put_blade(named.id, move.to);
    }
  }
  for (const auto& move : op.moves) {
    for (const auto& [asset, units] : move.assets) world_.wallets[move.to][asset] += units;
  }
}

void model::play(const freeze& op) {
  if (op.all) world_.frozen_all.insert(account_);
  world_.frozen.insert(account_);
}

void model::play(const unfreeze&) {
  world_.frozen.erase(account_);
  world_.frozen_all.erase(account_);
}

void model::play(const edit& op) {
  require_not_frozen(account_);
  require_held(account_, {op.item, op.revision});
  auto& shown = blade_of(op.item).shown;
  require(!shown.bound || op.bound != false, error_code::not_tradable);
  shown = {
      shown.id, "blade",    shown.revision + 1, op.data.value_or(shown.data), op.bound.value_or(shown.bound),
      {},       shown.until};
}

void model::play(const hold& op) {
  parcel made{"", account_, wallet(), {}};
  if (op.lasts) made.until = now_ + *op.lasts;
  play(spend{op.assets, op.items});
  for (auto& [asset, units] : made.assets) units -= wallet()[asset];
  made.assets.erase("blade");
  made.assets = without_zeros(made.assets);
  for (const auto& named : op.items) {
    made.blades.push_back(named.id);
    if (const auto until = blade_of(named.id).shown.until;
        until && (!made.until || *until - start_ <= *made.until)) {
      made.until = *until - start_;
      made.lapses_with_a_blade = true;
    }
    require(op.to.empty() || !blade_of(named.id).shown.bound, error_code::not_tradable);
  }
  world_.parcels.push_back(std::move(made));
}

void model::play(const capture& op) {
  auto taken = end_parcel(op.of);
  require_not_frozen(account_);
  require_not_frozen(op.to);
  parcel rest{.id = "", .account = account_, .assets = taken.assets};
  taken.assets = op.assets.only.value_or(taken.assets);
  for (const auto& [asset, units] : taken.assets) {
    take(rest.assets, asset, units);
    require(op.to.empty() || asset != "free", error_code::not_tradable);
  }
  for (const auto& id : taken.blades)
    require(op.to.empty() || !blade_of(id).shown.bound, error_code::not_tradable);
  hand_out(taken, op.to);
  hand_out(rest, account_);
}

void model::play(const release& op) {
  const auto& ending = *std::ranges::find(world_.parcels, op.of, &parcel::id);
  if (ending.ended == error_code::hold_expired && ending.lapses_with_a_blade) return;
  hand_out(end_parcel(op.of), account_);
}

}  // namespace bursar::test
