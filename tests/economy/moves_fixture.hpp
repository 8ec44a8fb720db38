#pragma once

#include <gmock/gmock.h>

#include "actors/engine_access.hpp"
#include "books/audit/audit.hpp"
#include "books/reports/paid.hpp"
#include "books/reports/supply.hpp"
#include "tests/support/game.hpp"
#include "tests/support/moves.hpp"

namespace bursar::test {

inline std::string moves_catalog() {
  return sample_catalog() + R"(
    [assets.pet]
    unique = true
    max = 1
    overflow = { dust = 7 }
    [offers.starter]
    price = {}
    grants = { gold = 10 }
    limit = { count = 1, per = "ever" }
    [offers.weekly]
    price = {}
    grants = { gold = 1 }
    limit = { count = 3, per = "week", counter = "weekly" }
    [tables.slow.entries]
    rare = { weight = 1, grants = { shard = 1 } }
    common = { weight = 999_999_999, grants = { dust = 1 } }
    [[tables.slow.pity]]
    entry = "rare"
    hard = 90
    [offers.slow]
    price = {}
    draws = { slow = 1 }
    [rewards.tier_1]
    every = "ever"
    grants = { gold = 200 }
    [rewards.order]
    grants = {}
    exclusive = true
    [rewards.bundle]
    grants = { gems_paid = 100, blade = 1, coupon = 10 }
    exclusive = true
  )";
}

/// The sample game, with what merges and moves need. Each test ends with an audit.
class Moves : public Game {
 protected:
  Moves() : Game(moves_catalog()) {}

  void TearDown() override { audit_the_books(); }

  void audit_the_books() {
    const auto& shared = actors::engine_access::environment_of(*economy);
    books::audit all{[](const std::string& mismatch) { ADD_FAILURE() << mismatch; }, shared.draw_key};
    for (const auto db = shared.connect(); all.step(*db);) {
    }
  }

  result succeed(const std::string& account, operation op) {
    auto reply = send(account, std::move(op));
    EXPECT_TRUE(reply.ok()) << reply.message;
    return reply;
  }

  result link(const std::string& guest = "guest", const std::string& into = "main") {
    return succeed(guest, merge{into});
  }

  result pay_for(const std::string& account, const std::string& source, amount yen = 1000,
                 const char* product = "gem_pack") {
    return succeed(account, reward{product, source, 1, payment{"JPY", yen, "apple"}});
  }

  result notify(const std::string& source, std::optional<amount> money = {}) {
    return send("", chargeback{source, now.load() + std::chrono::seconds{++notices_}, money});
  }

  amount has(const std::string& account, const std::string& asset) { return holdings(account)[asset]; }
  amounts owes(const std::string& account) { return send(account, balance{}).debts; }
  amount pity(const std::string& account) { return send(account, odds{"slow"}).pity.at("slow.rare"); }

  /// Of the gems that were bought for yen.
  books::paid_line in_yen() {
    return books::report_paid(*actors::engine_access::environment_of(*economy).connect(),
                              {})[{"gems_paid", "JPY", "apple"}];
  }

  /// By asset and then by cause: what was made, less what was destroyed.
  std::map<std::string, amounts> supply() {
    const auto db = actors::engine_access::environment_of(*economy).connect();
    const persistence::unit_of_work snapshot{*db, persistence::isolation::snapshot};
    std::map<std::string, amounts> found;
    books::report_supply(persistence::totals_reader{*db}, {}, [&](const books::supply_line& line) {
      for (const auto& [cause, sums] : line.by_cause)
        found[line.asset][cause] += static_cast<amount>(sums.made - sums.destroyed);
    });
    return found;
  }

 private:
  int notices_ = 0;
};

}  // namespace bursar::test
