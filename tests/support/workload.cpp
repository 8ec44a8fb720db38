#include "tests/support/workload.hpp"

#include "economy/request/requests.hpp"

namespace bursar::test {

amount workload::between(amount low, amount high) {
  return low + static_cast<amount>(random_() % static_cast<std::uint64_t>(high - low + 1));
}

std::string workload::any_account() {
  auto id = "player-" + std::to_string(between(1, accounts_));
  while (closed_.contains(id) && between(0, 19) != 0) id += "+";
  return id;
}

std::string workload::any_of(std::initializer_list<const char*> names) {
  return std::data(names)[between(0, std::ssize(names) - 1)];
}

template <class Known>
Known workload::recent(const std::vector<Known>& known) {
  return known.at(static_cast<std::size_t>(std::max<amount>(std::ssize(known) - between(1, 4), 0)));
}

item_ref workload::any_item(const std::string& account) {
  const auto& known = items_[between(0, 9) == 0 ? any_account() : account];
  auto named = known.empty() ? item_ref{"never-made"} : recent(known);
  if (between(0, 1) == 0) named.revision.reset();
  return named;
}

operation workload::any_op(const std::string& account) {
  const auto other = between(0, 1) == 0 ? "bank" : any_account();
  if (has_a_season_ && other != account && between(0, 4) == 0) return any_season_op(account, other);
  const auto roll = other == account ? 9 : between(0, 13);
  if (roll > 11) return any_paid_op(account, other);
  if (roll < 2) return any_item_op(account, other);
  if (roll > 9) return any_timed_op(account, other);
  return roll < 4 ? any_hold_op(account, other) : any_counted_op(account, other);
}

operation workload::any_item_op(const std::string& account, const std::string& other) {
  const auto roll = between(0, 9);
  if (roll < 2 || items_[account].empty())
    return grant{{{"blade", 1}}, {{"blade", "+1", between(0, 2) == 0}}};
  const auto named = any_item(account);
  if (roll < 4)
    return edit{named.id, named.revision, "+2", between(0, 3) == 0 ? std::optional{false} : std::nullopt};
  if (roll < 5) return spend{{}, {named}};
  if (roll < 7) return purchase{.offer = "sell", .items = {named}};
  return transfer{{{account, other, {}, {named}}}};
}

operation workload::any_hold_op(const std::string& account, const std::string& other) {
  const auto roll = between(0, 9);
  if (roll < 5 || holds_[account].empty()) {
    hold made{{{any_of({"gold", "gold", "gold", "sword", "gems"}), between(1, 2)}}};
    if (between(0, 2) == 0) made.items = {any_item(account)};
    if (between(0, 1) == 0) made.lasts = std::chrono::seconds{1};
    if (between(0, 2) == 0 && !made.assets.contains("gems")) made.to = other;
    return made;
  }
  auto ending = recent(holds_[account]);
  if (roll < 7) return release{ending.of};
  if (ending.to.empty() && between(0, 2) != 0) ending.to = other;
  if (between(0, 2) == 0) ending.assets = {{"gold", between(1, 2)}};
  ending.spend = ending.to.empty();
  return ending;
}

operation workload::any_counted_op(const std::string& account, const std::string& other) {
  const auto& known = transactions_[account];
  const auto roll = between(0, 99);
  if (roll < 14) return spend{{{any_of({"gold", "gems", "sword", "ticket"}), between(1, 9)}}};
  if (roll < 38) return purchase{any_of({"sword", "deal", "rare"}), between(1, 2)};
  if (roll < 46) return reward{"win", "source-" + std::to_string(between(1, 12))};
  if (roll < 52) return reward{"daily"};
  if (roll < 62 && !known.empty()) return any_refund(account);
  if (roll < 67) return adjust{{{any_of({"gold", "ticket"}), between(0, 1) == 0 ? -4 : 4}}};
  if (roll < 68) return freeze{.all = roll == 67};
  if (roll < 72) return unfreeze{};
  if (roll < 86 && other != account) {
    transfer trade{{{account, other, {{"gold", between(1, 20)}}}}};
    if (between(0, 3) == 0) std::swap(trade.moves[0].from, trade.moves[0].to);
    if (between(0, 1) == 0)
      trade.moves.push_back({other, account, {{any_of({"sword", "gold", "ticket"}), 1}}});
    if (const auto third = any_account(); third != account && third != other && between(0, 2) == 0)
      trade.moves.push_back({account, third, {{"gold", 1}}});
    return trade;
  }
  return grant{{{"gold", between(1, 60)}, {any_of({"free", "ticket"}), between(1, 3)}}};
}

operation workload::any_timed_op(const std::string& account, const std::string& other) {
  const auto roll = between(0, 9);
  const amounts some{{any_of({"coupon", "coupon", "stamina"}), between(1, 3)}};
  if (roll < 4) return grant{some};
  if (roll < 6) return spend{some};
  if (roll < 8) return transfer{{{account, other, {{"coupon", between(1, 3)}}}}};
  return roll < 9 ? operation{purchase{"vip"}} : reset{.counter = "chest.sword"};
}

operation workload::any_paid_op(const std::string& account, const std::string& other) {
  const auto roll = between(0, 9);
  const payment paid{any_of({"JPY", "USD"}), between(0, 999), any_of({"apple", "google"})};
  const amounts some{{"paid", between(1, 25)}};
  if (roll < 2) return reward{"pack", "source-" + std::to_string(between(1, 12)), between(1, 2), paid};
  if (roll < 4) return grant{.assets = some, .payment = paid};
  if (roll < 6) return transfer{{{account, other, some}}};
  if (roll < 8 && !transactions_[account].empty()) return any_refund(account);
  return spend{some};
}

operation workload::any_season_op(const std::string& account, const std::string& other) {
  const auto roll = between(0, 11);
  const amounts some{{any_of({"arrow", "arrow", "pouch", "tank", "token"}), between(1, 4)}};
  if (roll < 3) return grant{.new_items = {{.asset = "blade", .lasts = std::chrono::seconds{between(1, 2)}}}};
  if (roll < 5) return grant{some};
  if (roll < 6) return spend{some};
  if (roll < 8) return transfer{{{account, other, some}}};
  if (roll < 9) return hold{{{any_of({"arrow", "pouch"}), 1}}, {any_item(account)}};
  if (roll < 10) return purchase{"badge"};
  return roll < 11 ? operation{purchase{"refill"}} : reset{.table = "box"};
}

purchase workload::any_draw() {
  return {has_a_season_ ? any_of({"chest", "box", "box", "wheel"}) : "chest"};
}

refund workload::any_refund(const std::string& account) {
  refund made{recent(transactions_[account]), between(0, 1) == 0};
  if (refunds_ == refunds::plain) return made;
  if (between(0, 3) == 0) made.quantity = 1;
  if (const auto& divisible = of_several_units_[account]; !divisible.empty() && between(0, 2) == 0) {
    made.of = recent(divisible);
    made.quantity = 1;
  }
  made.debt = !made.partial && between(0, 2) != 0;
  made.restore = between(0, 2) == 0;
  return made;
}

chargeback workload::any_notice() {
  const bool is_early = receipts_.empty() || between(0, 3) == 0;
  // About as late as it is sent, so that some are overtaken.
  chargeback made{is_early ? "source-" + std::to_string(between(1, 12)) : recent(receipts_),
                  timestamp{std::chrono::seconds{std::ssize(sent_) + between(0, 30)}}};
  const auto roll = between(0, 5);
  if (roll < 4) made.money = roll < 2 ? 0 : between(1, 400);
  if (roll == 4) made.quantity = 1;
  return made;
}

batch workload::any_batch() {
  batch made;
  if (between(0, 2) == 0)
    made.steps.push_back({.account = any_account(), .op = check{{{"gold", between(1, 30)}}}});
  for (auto steps = between(1, 3); steps != 0; --steps) {
    const auto account = any_account();
    made.steps.push_back({.account = account, .op = any_op(account)});
  }
  if (between(0, 4) == 0) made.steps.push_back({.account = any_account(), .op = any_draw()});
  return made;
}

request workload::next() {
  if (!sent_.empty() && between(0, 4) == 0) {
    return sent_.at(static_cast<std::size_t>(std::max<amount>(std::ssize(sent_) - between(1, 30), 0)));
  }
  const bool has_every_kind = refunds_ == refunds::of_every_kind;
  if (has_every_kind && between(0, 11) == 0) return sent_.emplace_back(request{.op = any_notice()});
  request made{.account = any_account()};
  made.dry_run = has_every_kind && between(0, 24) == 0;
  made.op = between(0, 4) == 0 ? any_batch() : any_op(made.account);
  if (between(0, has_a_season_ ? 7 : 14) == 0) made.op = any_draw();
  if (has_every_kind && between(0, 29) == 0) made.op = grant{{{"badge", 1}}};
  if (const auto into = has_every_kind && between(0, 24) == 0 ? any_account() : made.account;
      into != made.account)
    made.op = merge{into};
  made.force = economy::is_any_of<spend, merge>(made) && between(0, 3) == 0;
  if (economy::is_any_of<refund>(made) && refunds_ != refunds::plain) made.force = between(0, 1) == 0;
  if (!economy::is_any_of<reward>(made)) made.key = "key-" + std::to_string(sent_.size());
  if (made.force || economy::is_any_of<adjust, freeze, unfreeze, reset, batch>(made)) {
    made.operator_name = "support";
    made.reason = "a test";
  }
  return sent_.emplace_back(std::move(made));
}

request workload::next_read() {
  request made{.account = any_account()};
  const auto roll = between(0, 7);
  made.op = balance{};
  if (roll < 2) made.op = history{.limit = between(1, 5), .include_refused = roll == 0};
  if (roll == 2) made.op = shop{};
  if (roll == 3) made.op = items{};
  if (roll == 4) made.op = holds{};
  if (roll == 5) made = {.op = lookup{.item = any_item(made.account).id}};
  return made;
}

void workload::observe_merge(const std::string& closed, const std::string& into) {
  closed_.insert(closed);
  const auto hand_on = [&](auto& known) {
    std::ranges::copy(known[closed], std::back_inserter(known[into]));
  };
  hand_on(transactions_);
  hand_on(of_several_units_);
  hand_on(items_);
}

void workload::observe(const request& asked, const result& reply) {
  if (reply.transaction.empty() || reply.replayed) return;
  const auto* whole = std::get_if<batch>(&asked.op);
  for (std::size_t step = 0; step < reply.steps.size(); ++step)
    observe(whole != nullptr ? whole->steps[step] : asked, reply.steps[step]);
  transactions_[reply.account].push_back(reply.transaction);
  if (!reply.ok() || !reply.steps.empty()) return;
  if (const auto* linked = std::get_if<merge>(&asked.op)) return observe_merge(asked.account, linked->into);
  const auto* bought = std::get_if<purchase>(&asked.op);
  const auto* claimed = std::get_if<reward>(&asked.op);
  if ((bought != nullptr && bought->quantity > 1) || (claimed != nullptr && claimed->quantity > 1))
    of_several_units_[reply.account].push_back(reply.transaction);
  if (claimed != nullptr && claimed->payment) receipts_.push_back(claimed->source);
  if (const auto* made = std::get_if<hold>(&asked.op))
    holds_[reply.account].push_back({reply.transaction, made->to});
  for (const auto& account : economy::accounts_of(asked)) {
    for (const auto& each : reply.items) {
      if (account != reply.account || each.change != -1) items_[account].push_back({each.id, each.revision});
    }
  }
}

}  // namespace bursar::test
