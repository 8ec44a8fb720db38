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

class model {
 public:
  int day = 0;

  expected run(const request& asked) {
    const auto* claim = std::get_if<reward>(&asked.op);
    const auto identity =
        asked.account + "/" + asked.key +
        (claim != nullptr ? claim->reward + (claim->source.empty() ? std::to_string(day) : claim->source)
                          : "");
    if (const auto first = answers_.find(identity); first != answers_.end()) return first->second;

    const auto before = world_;
    account_ = asked.account;
    broken_.clear();
    std::visit([this](const auto& op) { this->play(op); }, asked.op);
    expected outcome;
    for (const auto& [account, held] : world_.wallets) {
      if (held.contains("sword") && held.at("sword") > 2) broken_.insert(error_code::cap_exceeded);
      if (held.contains("ticket") && held.at("ticket") > 5) broken_.insert(error_code::cap_exceeded);
    }
    if (broken_.empty()) {
      auto old = before.wallets.contains(account_) ? before.wallets.at(account_) : amounts{};
      for (const auto& [asset, held] : wallet()) {
        if (held != old[asset]) outcome.changes[asset] = held - old[asset];
      }
    } else {
      outcome.error = *broken_.begin();
      world_ = before;
    }
    if (broken_.empty() || claim == nullptr) answers_[identity] = {outcome.error, outcome.changes, true};
    return outcome;
  }

  /// The model can't foresee transaction ids.
  void learn(const result& reply) {
    const bool refundable =
        reply.op == "grant" || reply.op == "spend" || reply.op == "purchase" || reply.op == "reward";
    if (reply.ok() && refundable) refundable_[reply.transaction] = reply.changes;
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
  };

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
    require(!world_.frozen.contains(account_), error_code::frozen);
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

  void play(const refund& op) {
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
    for (const auto& [from, to, assets] : op.moves) {
      require(!world_.frozen.contains(from) && !world_.frozen.contains(to), error_code::frozen);
      require(!assets.contains("ticket"), error_code::not_tradable);
      for (const auto& [asset, units] : assets) take(world_.wallets[from], asset, units);
    }
    for (const auto& [from, to, assets] : op.moves) {
      for (const auto& [asset, units] : assets) world_.wallets[to][asset] += units;
    }
  }

  void play(const freeze&) { world_.frozen.insert(account_); }
  void play(const unfreeze&) { world_.frozen.erase(account_); }
  static void play(const auto& /*read*/) { FAIL() << "the workload has only writes"; }

  world world_;
  std::map<std::string, expected> answers_;
  std::map<std::string, amounts> refundable_;
  std::string account_;
  /// Sorted, so the first is the one that wins.
  std::set<error_code> broken_;
};

/// Up to 12 requests. Only one may use a stock or a receipt, since there accounts race each other.
std::vector<request> next_burst(workload& players) {
  std::vector<request> burst;
  while (burst.size() < 12) {
    const auto& op = burst.emplace_back(players.next()).op;
    const auto* bought = std::get_if<purchase>(&op);
    const auto* claimed = std::get_if<reward>(&op);
    if ((bought != nullptr && bought->offer == "rare") || (claimed != nullptr && claimed->reward == "pack"))
      break;
  }
  return burst;
}

using Model = Game;

TEST_F(Model, TheEngineAgreesOnEveryOutcome) {
  constexpr int accounts = 4;
  std::set<error_code> seen;
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    reopen([&](settings& chosen) { chosen.max_resident_accounts = seed; }, workload::catalog);
    workload players{seed, accounts};
    model rules;
    for (int round = 1; round <= 80; ++round) {
      if (round % 20 == 0) {
        ++rules.day;
        now = now.load() + std::chrono::days{1};
      }
      const auto burst = next_burst(players);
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
      }
    }
    for (int player = 1; player <= accounts; ++player) {
      const auto account = "player-" + std::to_string(player);
      EXPECT_EQ(holdings(account), rules.holdings(account));
    }
  }
  using enum error_code;
  EXPECT_EQ(seen, (std::set{none, frozen, limit_reached, not_tradable, not_refundable, already_refunded,
                            source_taken, insufficient, cap_exceeded, sold_out}));
}

}  // namespace
}  // namespace bursar::test
