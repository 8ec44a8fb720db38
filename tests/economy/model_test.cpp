// Holds the engine against the model, request by request.
#include "tests/economy/model.hpp"

#include <gmock/gmock.h>

#include "persistence/database.hpp"
#include "persistence/draw_keys.hpp"
#include "tests/support/game.hpp"
#include "tests/support/workload.hpp"

namespace bursar::test {
namespace {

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

std::string secret_of(const settings& chosen) {
  metrics::log log{{}};
  const auto db = persistence::open_database(chosen, log)();
  const persistence::unit_of_work transaction{*db, persistence::isolation::latest};
  return persistence::draw_keys{*db, chosen.draw_key}.current().bytes;
}

using Model = Game;

TEST_F(Model, TheEngineAgreesOnEveryOutcome) {
  const std::vector<std::string> accounts{"bank", "player-1", "player-2", "player-3", "player-4"};
  std::set<error_code> seen;
  std::set<std::string> ops_with_steps;
  using enum error_code;
  const std::set outcomes{
      none,         frozen,       limit_reached, not_tradable, not_refundable,  already_refunded,
      source_taken, insufficient, cap_exceeded,  sold_out,     already_claimed, item_not_held,
      item_changed, hold_closed,  hold_expired,  not_eligible, box_empty,       bag_full};
  // A real server makes its own secret for draws, so four seeds may miss a rare outcome by chance.
  for (std::uint64_t seed = 1; seed <= 4 || (seed <= 16 && seen != outcomes); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    settings used;
    reopen(
        [&](settings& chosen) {
          chosen.max_resident_accounts = seed;
          if (chosen.database == "memory:") chosen.draw_seed = "seed";
          used = chosen;
        },
        workload::catalog_with_a_season());
    now = at("2026-12-25T00:00:00Z");
    workload players{seed, 4, workload::refunds::plain};
    players.with_a_season();
    model rules{secret_of(used), now.load(), accounts};
    std::optional<request> postponed;
    for (int round = 1; round <= 160; ++round) {
      const std::chrono::milliseconds time{round % 20 == 0 ? 86'400'000 : round % 4 * 100};
      rules.wait(time);
      wait(time);
      const auto burst = next_burst(players, rules, postponed);
      const auto results = send_all(burst);
      for (std::size_t index = 0; index < burst.size(); ++index) {
        const auto& reply = results[index];
        const auto due = rules.run(burst[index]);
        ASSERT_EQ(std::tie(reply.error, reply.changes, reply.replayed),
                  std::tie(due.error, due.changes, due.replayed))
            << to_json(reply);
        rules.learn(reply);
        players.observe(burst[index], reply);
        seen.insert(reply.error);
        if (!reply.steps.empty()) ops_with_steps.insert(reply.op);
      }
    }
    for (const auto& account : accounts) {
      EXPECT_EQ(holdings(account), rules.holdings(account));
      EXPECT_EQ(send(account, balance{}).on_hold, rules.on_hold(account));
      EXPECT_THAT(items_of(account), testing::UnorderedElementsAreArray(rules.items_of(account)));
    }
  }
  EXPECT_EQ(ops_with_steps, (std::set<std::string>{"batch", "refund"}));
  EXPECT_EQ(seen, outcomes);
}

}  // namespace
}  // namespace bursar::test
