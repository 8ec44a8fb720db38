// Holds the engine against the rules of `workload::catalog`, written down as plainly as possible.
#include <set>

#include "tests/support/game.hpp"
#include "tests/support/workload.hpp"

namespace bursar::test {
namespace {

struct expected {
  error_code error = error_code::none;
  amounts changes{};
  bool replayed = false;
};

bool in_any_step(const request& asked, const std::function<bool(const operation&)>& holds) {
  const auto* whole = std::get_if<batch>(&asked.op);
  return whole != nullptr ? std::ranges::any_of(whole->steps, holds, &request::op) : holds(asked.op);
}

class model {
 public:
  int day = 0;

  expected run(const request& asked) {
    const auto identity = identity_of(asked);
    if (const auto first = world_.answers.find(identity); first != world_.answers.end()) return first->second;
    const auto before = world_;
    auto outcome = play_whole(asked);
    if (outcome.error != error_code::none) world_ = before;
    if (outcome.error == error_code::none || !asked.key.empty())
      world_.answers[identity] = {outcome.error, outcome.changes, true};
    return outcome;
  }

  /// The model can't foresee transaction ids.
  void learn(const result& reply) {
    if (!reply.ok()) return;
    if (std::set<std::string>{"grant", "spend", "purchase", "reward"}.contains(reply.op))
      refundable_[reply.transaction] = reply.changes;
    if (reply.op == "batch") batches_[reply.transaction] = reply.steps;
    for (const auto& step : reply.steps) learn(step);
  }

  /// Whether it reaches accounts that it doesn't name.
  [[nodiscard]] bool refunds_a_batch(const request& asked) const {
    return in_any_step(asked, [&](const operation& op) {
      return std::holds_alternative<refund>(op) && batches_.contains(std::get<refund>(op).of);
    });
  }

  amounts holdings(const std::string& account) {
    auto held = world_.wallets[account];
    std::erase_if(held, [](const auto& each) { return each.second == 0; });
    return held;
  }

 private:
  struct world {
    std::map<std::string, amounts> wallets;
    std::set<std::string> frozen;
    std::set<std::string> used_once;
    std::map<std::pair<std::string, int>, amount> deals;
    amount rare_sold = 0;
    std::map<std::string, expected> answers;
  };

  [[nodiscard]] std::string identity_of(const request& asked) const {
    const auto* claim = std::get_if<reward>(&asked.op);
    if (claim == nullptr) return asked.account + "/" + asked.key;
    return asked.account + "/" + claim->reward +
           (claim->source.empty() ? std::to_string(day) : claim->source);
  }

  /// After a refusal, the world is of no use.
  expected play_whole(const request& asked) {
    auto old = world_.wallets[asked.account];
    account_ = asked.account;
    is_forced_ = asked.force;
    broken_.clear();
    std::visit([this](const auto& op) { this->play(op); }, asked.op);
    for (auto [account, held] : world_.wallets) {
      require(account == "bank" || (held["sword"] <= 2 && held["ticket"] <= 5), error_code::cap_exceeded);
    }
    if (!broken_.empty()) return {*broken_.begin()};
    expected outcome;
    for (const auto& [asset, held] : world_.wallets[asked.account]) {
      if (held != old[asset]) outcome.changes[asset] = held - old[asset];
    }
    return outcome;
  }

  void play(const batch& op) {
    for (const auto& step : op.steps) {
      const bool is_claim = std::holds_alternative<reward>(step.op);
      if (is_claim && world_.answers.contains(identity_of(step)))
        return require(false, error_code::already_claimed);
      const auto outcome = play_whole(step);
      if (outcome.error != error_code::none) return;
      if (is_claim) world_.answers[identity_of(step)] = {outcome.error, outcome.changes, true};
    }
  }

  void play(const check& op) { require(wallet()["gold"] >= op.assets.at("gold"), error_code::insufficient); }

  amounts& wallet() { return world_.wallets[account_]; }

  void require(bool holds, error_code otherwise) {
    if (!holds) broken_.insert(otherwise);
  }

  void take(amounts& from, const std::string& asset, amount units) {
    if (asset != "gems") return require((from[asset] -= units) >= 0, error_code::insufficient);
    const auto free = std::min(from["free"], units);
    from["free"] -= free;
    require((from["paid"] -= units - free) >= 0, error_code::insufficient);
  }

  void play(const grant& op) {
    for (const auto& [asset, units] : op.assets) wallet()[asset] += units;
    wallet()["ticket"] = std::min<amount>(wallet()["ticket"], 5);
  }

  void play(const spend& op) {
    require(is_forced_ || !world_.frozen.contains(account_), error_code::frozen);
    for (const auto& [asset, units] : op.assets) take(wallet(), asset, units);
  }

  void play(const purchase& op) {
    const auto units = op.quantity;
    if (op.offer == "sword") {
      play(spend{{{"gold", 30 * units}}});
      wallet()["sword"] += units;
    } else if (op.offer == "deal") {
      play(spend{{{"gems", 7 * units}}});
      wallet()["ticket"] += units;
      require((world_.deals[{account_, day}] += units) <= 2, error_code::limit_reached);
    } else {
      play(spend{{{"gold", 5 * units}}});
      wallet()["paid"] += 3 * units;
      require((world_.rare_sold += units) <= workload::rare_stock, error_code::sold_out);
    }
  }

  void play(const reward& op) {
    if (op.reward == "win") return play(grant{{{"gold", 25}, {"ticket", 2}}});
    if (op.reward == "daily") return play(grant{{{"free", 10}}});
    require(world_.used_once.insert(op.source).second, error_code::source_taken);
    play(grant{{{"paid", 20}}});
  }

  void refund_steps(const refund& op) {
    batch standing;
    for (const auto& step : batches_.at(op.of)) {
      if (step.op == "check" || world_.used_once.contains(step.transaction)) continue;
      standing.steps.insert(standing.steps.begin(),
                            {.account = step.account, .op = refund{step.transaction, op.partial}});
    }
    require(!standing.steps.empty(), error_code::already_refunded);
    play(standing);
  }

  void play(const refund& op) {
    if (batches_.contains(op.of)) return refund_steps(op);
    if (!refundable_.contains(op.of)) return require(false, error_code::not_refundable);
    require(world_.used_once.insert(op.of).second, error_code::already_refunded);
    const auto& changes = refundable_.at(op.of);
    const bool short_of_some =
        std::ranges::any_of(changes, [&](const auto& each) { return wallet()[each.first] < each.second; });
    require(op.partial || !short_of_some, error_code::insufficient);
    for (const auto& [asset, change] : changes) {
      if (change > 0 || !short_of_some) wallet()[asset] = std::max<amount>(wallet()[asset] - change, 0);
    }
  }

  void play(const adjust& op) {
    for (const auto& [asset, change] : op.changes) take(wallet(), asset, -change);
  }

  void play(const transfer& op) {
    for (const auto& [from, to, assets, named] : op.moves) {
      require(!world_.frozen.contains(from) && !world_.frozen.contains(to), error_code::frozen);
      require(!assets.contains("ticket"), error_code::not_tradable);
      for (const auto& [asset, units] : assets) take(world_.wallets[from], asset, units);
    }
    for (const auto& [from, to, assets, named] : op.moves) {
      for (const auto& [asset, units] : assets) world_.wallets[to][asset] += units;
    }
  }

  void play(const freeze&) { world_.frozen.insert(account_); }
  void play(const unfreeze&) { world_.frozen.erase(account_); }
  static void play(const auto& /*read*/) { FAIL() << "the workload has only writes"; }

  world world_;
  std::map<std::string, std::vector<result>> batches_;
  std::map<std::string, amounts> refundable_;
  std::string account_;
  bool is_forced_ = false;
  /// Sorted, so the first is the one that wins.
  std::set<error_code> broken_;
};

bool uses_a_stock_or_a_receipt(const operation& op) {
  const auto* bought = std::get_if<purchase>(&op);
  const auto* claimed = std::get_if<reward>(&op);
  return (bought != nullptr && bought->offer == "rare") || (claimed != nullptr && claimed->reward == "pack");
}

/// Up to 12 requests. Order holds only for the accounts that they name, so a stock or a receipt ends a burst,
/// and the refund of a batch is `postponed`, to go alone.
std::vector<request> next_burst(workload& players, const model& rules, std::optional<request>& postponed) {
  if (postponed) return {std::exchange(postponed, std::nullopt).value()};
  std::vector<request> burst;
  while (burst.size() < 12) {
    auto next = players.next();
    if (rules.refunds_a_batch(next)) {
      postponed = std::move(next);
      break;
    }
    if (in_any_step(burst.emplace_back(std::move(next)), uses_a_stock_or_a_receipt)) break;
  }
  return burst;
}

using Model = Game;

TEST_F(Model, TheEngineAgreesOnEveryOutcome) {
  constexpr int accounts = 4;
  std::set<error_code> seen;
  std::set<std::string> ops_with_steps;
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    reopen([&](settings& chosen) { chosen.max_resident_accounts = seed; }, workload::catalog);
    workload players{seed, accounts};
    model rules;
    std::optional<request> postponed;
    for (int round = 1; round <= 120; ++round) {
      if (round % 20 == 0) {
        ++rules.day;
        now = now.load() + std::chrono::days{1};
      }
      const auto burst = next_burst(players, rules, postponed);
      const auto results = send_all(burst);
      for (std::size_t index = 0; index < burst.size(); ++index) {
        const auto& reply = results[index];
        const auto due = rules.run(burst[index]);
        ASSERT_EQ(std::tie(reply.error, reply.changes, reply.replayed),
                  std::tie(due.error, due.changes, due.replayed))
            << to_json(reply);
        rules.learn(reply);
        players.observe(reply);
        seen.insert(reply.error);
        if (!reply.steps.empty()) ops_with_steps.insert(reply.op);
      }
    }
    for (int player = 1; player <= accounts; ++player) {
      const auto account = "player-" + std::to_string(player);
      EXPECT_EQ(holdings(account), rules.holdings(account));
    }
    EXPECT_EQ(holdings("bank"), rules.holdings("bank"));
  }
  EXPECT_EQ(ops_with_steps, (std::set<std::string>{"batch", "refund"}));
  using enum error_code;
  EXPECT_EQ(seen, (std::set{none, frozen, limit_reached, not_tradable, not_refundable, already_refunded,
                            source_taken, insufficient, cap_exceeded, sold_out, already_claimed}));
}

}  // namespace
}  // namespace bursar::test
