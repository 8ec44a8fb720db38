// BURSAR_SEED=N replays one seed. BURSAR_SEEDS=N runs so many, from that one or from 1.
#include "tests/simulation/simulation.hpp"

#include "economy/request/requests.hpp"
#include "tests/simulation/answer_check.hpp"
#include "tests/simulation/archive_check.hpp"
#include "tests/simulation/goods_check.hpp"
#include "tests/simulation/money_check.hpp"
#include "tests/simulation/move_check.hpp"
#include "tests/simulation/read_check.hpp"
#include "tests/simulation/season_check.hpp"
#include "tests/simulation/table_check.hpp"
#include "tests/simulation/time_check.hpp"
#include "tests/support/game.hpp"

namespace bursar::test {
namespace {

std::uint64_t from_environment(const char* name, std::uint64_t otherwise) {
  const auto* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

TEST(Simulation, NothingIsLostOrDoubled) {
  const auto first = from_environment("BURSAR_SEED", 1);
  const auto last =
      first - 1 + from_environment("BURSAR_SEEDS", std::getenv("BURSAR_SEED") != nullptr ? 1 : 300);
  std::map<std::string, int> seen;
  for (auto seed = first; seed <= last && !HasFailure(); ++seed) {
    SCOPED_TRACE("replay with BURSAR_SEED=" + std::to_string(seed));
    simulation_record run;
    ASSERT_NO_THROW(run = simulate(seed));
    for (const auto& each : run.attempts) {
      ASSERT_EQ(each.answers.size(), 1U);
      EXPECT_NE(each.answers[0].status, status::conflict);
      ++seen[std::string{to_string(each.answers[0].error)}];
      if (each.answers[0].dry_run) ++seen["dry run"];
      if (each.answers[0].archived) ++seen[each.answers[0].ok() ? "archived ok" : "archived refusal"];
      if (!each.answers[0].steps.empty()) ++seen[each.answers[0].op + " with steps"];
    }
    for (const auto& each : run.reads) {
      ASSERT_EQ(each.answers.size(), 1U);
      if (each.answers[0].ok()) ++seen[each.answers[0].op];
      if (each.answers[0].archived_before) ++seen[each.answers[0].op + " that ends at the archive"];
    }
    for (const auto& [fault, times] : run.faults) seen[fault] += times;
    const auto entries = entries_of(run);
    for (const auto& entry : entries) {
      if (!entry.is_applied()) continue;
      const auto op = economy::op_name(*entry.request);
      ++seen[std::string{entry.remarks.by_time && op == "release" ? "lapse" : op}];
      if (!entry.remarks.draws.empty()) ++seen["draw"];
      if (!entry.remarks.sides.empty()) ++seen["refund of a trade"];
      if (entry.remarks.units_left != 0) ++seen["part refund"];
      if (entry.remarks.follows_a_notice) ++seen["claim after a notice"];
      if (const auto* done = entry.last<economy::receipt_record>();
          done != nullptr && !done->returned.empty())
        ++seen["reversal"];
      if (entry.last<economy::adopted_record>() != nullptr) ++seen[std::string{op} + " after a merge"];
      if (!entry.remarks.converted.empty() && op == "merge") ++seen["merge that converts"];
      if (!entry.repaid().empty()) ++seen["repaid"];
      if (op == "expire" && entry.last<economy::item_record>() != nullptr) ++seen["end of a rental"];
      if (op == "purchase" && !entry.remarks.converted.empty()) ++seen["purchase that converts"];
    }
    for (const auto& row : all_rows<persistence::balance_row>(run.database->tables)) {
      if (current_balances(run.database->tables, row.account).at(row.asset) != row.units)
        ++seen["balances that trail"];
    }
    check_archive(run);
    check_books(run);
    check_money(run.database, entries);
    check_items_and_holds(run.database->tables, entries);
    check_time_and_pity(entries);
    if (run.has_a_season) check_season(entries);
    check_merges(entries);
    check_round_trip(run);
    check_rebuild(run);
    if (run.lost_tail) continue;
    EXPECT_EQ(run.broken_invariants, std::vector<std::string>{});
    check_answers(run, entries);
    check_notices(run, entries);
    check_reads(run, entries);
    check_events(run, entries);
  }
  if (last - first < 50 || HasFailure()) return;
  for (const auto* rare : {"commit lost",
                           "commit late",
                           "answer lost",
                           "deadlock",
                           "lock wait",
                           "locked account",
                           "crash",
                           "stop",
                           "lost tail",
                           "overtaken",
                           "in_doubt",
                           "database",
                           "overloaded",
                           "sold_out",
                           "ceiling_reached",
                           "box_empty",
                           "bag_full",
                           "initial",
                           "end of a rental",
                           "purchase that converts",
                           "source_taken",
                           "already_refunded",
                           "already_claimed",
                           "batch with steps",
                           "refund with steps",
                           "balance",
                           "history",
                           "shop",
                           "items",
                           "holds",
                           "lookup",
                           "edit",
                           "capture",
                           "release",
                           "lapse",
                           "item_not_held",
                           "item_changed",
                           "hold_closed",
                           "hold_expired",
                           "draw",
                           "reset",
                           "regen",
                           "expire",
                           "not_eligible",
                           "refund of a trade",
                           "part refund",
                           "balances that trail",
                           "charged_back",
                           "chargeback",
                           "claim after a notice",
                           "reversal",
                           "dry run",
                           "merge",
                           "merge that converts",
                           "refund after a merge",
                           "chargeback after a merge",
                           "account_closed",
                           "has_holds",
                           "repaid",
                           "archived",
                           "archived ok",
                           "archived refusal",
                           "archiver killed",
                           "archiver finished",
                           "history that ends at the archive",
                           "lookup that ends at the archive"}) {
    EXPECT_GT(seen[rare], 0) << rare;
  }
}

// Such a stop is too rare for the first 300 seeds.
TEST(Simulation, AnEngineStopsWhileAccountsThatHaveLeftItsMemoryHoldEachOther) {
  EXPECT_NO_THROW(simulate(3040));
}

TEST(Simulation, ASeedReplaysExactly) {
  const auto trace = [] {
    std::string text;
    for (const auto run = simulate(7); const auto& each : run.attempts) text += to_json(each.answers.at(0));
    return text;
  };
  EXPECT_EQ(trace(), trace());
}

}  // namespace
}  // namespace bursar::test
