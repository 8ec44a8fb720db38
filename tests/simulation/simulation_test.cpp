// BURSAR_SEED=N replays one seed. BURSAR_SEEDS=N runs so many, from that one or from 1.
#include "tests/simulation/simulation.hpp"

#include <set>

#include "books/audit/audit.hpp"
#include "books/reports/supply.hpp"
#include "codec/json.hpp"
#include "codec/recent_balances.hpp"
#include "economy/catalog/stock.hpp"
#include "economy/request/limits.hpp"
#include "economy/request/requests.hpp"
#include "tests/simulation/archive_check.hpp"
#include "tests/simulation/goods_check.hpp"
#include "tests/simulation/money_check.hpp"
#include "tests/simulation/time_check.hpp"
#include "tests/support/game.hpp"
#include "tests/support/workload.hpp"

namespace bursar::test {
namespace {

/// The simulation is shorter than a day, so a periodic reward has one identity too.
std::string identity_of(const request& asked) {
  return asked.account + "/" + economy::unique_key(asked);
}

amounts current_balances(const persistence::memory_tables& tables, const std::string& account) {
  amounts balances;
  for (const auto& row : tables.rows<persistence::balance_row>().of(account)) balances[row.asset] = row.units;
  for (const auto& row : tables.rows<persistence::account_row>().of(account)) {
    for (const auto& [asset, held] : codec::decode_recent(row.recent_balances)) balances[asset] = held;
  }
  return balances;
}

auto derived_tables(const persistence::memory_tables& tables) {
  using namespace persistence;
  std::map<std::string, amounts> balances;
  for (const auto& id : tables.logs.owners())
    balances[id] = economy::without_zeros(current_balances(tables, id));
  auto accounts = all_rows<account_row>(tables);
  std::map<std::pair<std::string, economy::mark_id>, std::string> marks;
  for (const auto& row : all_rows<mark_row>(tables)) marks[{row.account, row.id}] = row.value;
  for (const auto& row : accounts) {
    for (const auto& [asset, count] : codec::decode_recent_made(row.recent_made))
      marks[{row.account, economy::id_of<economy::marks::made>(asset)}] = codec::encode(economy::mark{count});
  }
  auto totals = all_rows<total_row>(tables);
  for (auto& row : totals) row.recipients.clear();
  for (auto& row : accounts) row = {row.account, {row.head.sequence}, row.version, row.time};
  std::erase_if(accounts, [](const account_row& row) { return row.head.sequence == 0; });
  return std::tuple{balances,
                    accounts,
                    tables.stock,
                    marks,
                    totals,
                    all_rows<claim_row>(tables),
                    all_rows<item_row>(tables),
                    all_rows<hold_row>(tables),
                    all_rows<lot_row>(tables)};
}

/// The transactions and the checkpoints are enough to make every other table again.
void check_rebuild(const simulation_record& run) {
  auto& tables = run.database->tables;
  const auto before = derived_tables(tables);
  auto archive = std::get<persistence::memory_tables::keyed_table<persistence::archive_row>>(tables.keyed);
  tables.keyed = {};
  std::get<decltype(archive)>(tables.keyed) = std::move(archive);
  tables.indexes = {};
  tables.stock.clear();
  books::audit books{[](const std::string& /*mended*/) {}, {}, 3};
  books.repair_through([&] { return open_memory_store(run.database); }, books::lowering::allowed);
  while (books.step(*open_memory_store(run.database))) {
  }
  EXPECT_EQ(books.found().left(), 0);
  EXPECT_TRUE(derived_tables(tables) == before);
}

void check_supply(const simulation_record& run) {
  const auto& tables = run.database->tables;
  amounts owned;
  for (const auto& id : tables.logs.owners()) {
    for (const auto& [asset, units] : current_balances(tables, id)) owned[asset] += units;
  }
  for (const auto& row : all_rows<persistence::mark_row>(tables)) {
    if (row.id.kind == economy::marks::on_hold::kind)
      owned[row.id.name] += std::get<economy::marks::on_hold>(row.decoded()).units;
  }
  const auto db = open_memory_store(run.database);
  const persistence::unit_of_work snapshot{*db, persistence::isolation::snapshot};
  amounts supply;
  books::report_supply(persistence::totals_reader{*db}, {}, [&](const books::supply_line& line) {
    supply[line.asset] = static_cast<amount>(line.supply);
  });
  EXPECT_EQ(economy::without_zeros(supply), economy::without_zeros(owned));
}

void check_books(const simulation_record& run) {
  check_supply(run);
  books::audit books{[](const std::string& mismatch) { ADD_FAILURE() << mismatch; }, {}, 16};
  const auto db = open_memory_store(run.database);
  while (books.step(*db)) {
  }
  EXPECT_LE(economy::net_sold(run.database->tables.stock, "rare"), workload::rare_stock);
}

/// What a transaction's own row holds: not its sides' or its steps' results, nor what it must sum of those.
result without_steps(result reply) {
  reply.sides.clear();
  if (reply.steps.empty()) return reply;
  std::map<std::string, amounts> sum;
  for (auto& step : reply.steps) {
    if (step.shortfall_by_account.empty()) step.shortfall_by_account[step.account] = step.shortfall;
    for (const auto& [account, missing] : step.shortfall_by_account) {
      for (const auto& [asset, units] : missing) sum[account][asset] += units;
    }
  }
  EXPECT_EQ(reply.shortfall_by_account, sum);
  reply.shortfall_by_account.clear();
  reply.owed.clear();
  reply.steps.clear();
  return reply;
}

/// Each step that a caller was told of is stored as told, and the batch has no other.
void check_steps(const result& reply, const std::vector<economy::entry>& entries) {
  std::multiset<std::string> told;
  for (const auto& step : reply.steps) {
    check_steps(step, entries);
    if (step.op != "check") told.insert(outcome_of(without_steps(step)));
  }
  std::multiset<std::string> stored;
  for (const auto& entry : entries) {
    if (!entry.batch.empty() && entry.batch == reply.transaction && entry.account == entry.request->account)
      stored.insert(outcome_of(to_result(entry)));
  }
  EXPECT_EQ(told, stored);
}

/// A notice that a caller saw stored is stored as told, and only once was it new.
void check_notices(const simulation_record& run, const std::vector<economy::entry>& entries) {
  std::set<std::string> answered_as_new;
  for (const auto& [asked, answers, unheard] : run.attempts) {
    const auto& reply = answers.at(0);
    if (unheard || reply.transaction.empty() || !economy::is_any_of<chargeback>(asked)) continue;
    const auto stored = std::ranges::find(entries, reply.transaction, &economy::entry::transaction);
    ASSERT_NE(stored, entries.end());
    check_steps(reply, entries);
    EXPECT_EQ(outcome_of(without_steps(reply)), outcome_of(to_result(*stored)));
    EXPECT_TRUE(reply.replayed || answered_as_new.insert(codec::to_json(asked)).second);
  }
}

/// The result of a claim that follows a notice is net of the chargeback after it.
bool follows_a_notice(const result& reply, const std::vector<economy::entry>& entries) {
  return std::ranges::any_of(entries, [&](const economy::entry& each) {
    return each.remarks.follows_a_notice &&
           (each.transaction == reply.transaction || each.batch == reply.transaction);
  });
}

void check_answers(const simulation_record& run, const std::vector<economy::entry>& entries) {
  std::map<std::string, std::string> stored;
  std::map<std::string, std::pair<status, error_code>> statuses;
  std::set<std::string> refused_claims;
  std::set<std::string> may_be_stored;
  std::set<std::string> answered_as_new;
  for (const auto& entry : entries) {
    const bool is_step = !entry.batch.empty();
    if (entry.remarks.by_time || economy::is_any_of<chargeback>(*entry.request)) continue;
    if (entry.account != entry.request->account || (is_step && !economy::is_any_of<reward>(*entry.request)))
      continue;
    if (entry.remarks.refusal && entry.request->key.empty()) {
      refused_claims.insert(outcome_of(to_result(entry)));
      continue;
    }
    const auto identity = identity_of(*entry.request);
    EXPECT_TRUE(stored.emplace(identity, outcome_of(to_result(entry))).second) << entry.transaction;
    statuses[identity] = {to_result(entry).status, to_result(entry).error};
    if (!is_step) continue;
    may_be_stored.insert(identity);
    answered_as_new.insert(identity);
  }
  for (const auto& [asked, answers, unheard] : run.attempts) {
    auto reply = answers.at(0);
    if (asked.dry_run) {
      EXPECT_TRUE(reply.transaction.empty() && reply.draws.empty() && reply.status != status::unknown);
    }
    if (asked.dry_run || economy::is_any_of<chargeback>(asked)) continue;
    if (!unheard && !reply.ok() && asked.key.empty() && !reply.transaction.empty()) {
      EXPECT_EQ(refused_claims.erase(outcome_of(reply)), 1U);
      continue;
    }
    const auto identity = identity_of(asked);
    if (reply.archived) {
      EXPECT_TRUE(reply.replayed && reply.changes.empty());
      EXPECT_EQ(std::pair(reply.status, reply.error), statuses.at(identity));
    }
    if (unheard || reply.status == status::unknown || !reply.transaction.empty())
      may_be_stored.insert(identity);
    if (unheard || reply.transaction.empty()) continue;
    check_steps(reply, entries);
    reply.refunded_by.clear();
    if (!follows_a_notice(reply, entries)) {
      EXPECT_EQ(outcome_of(without_steps(reply)), stored[identity]);
    }
    EXPECT_TRUE(reply.replayed || answered_as_new.insert(identity).second) << to_json(reply);
  }
  for (const auto& [identity, outcome] : stored) EXPECT_TRUE(may_be_stored.contains(identity)) << outcome;
}

void check_balance(const result& reply, const std::vector<const economy::entry*>& rows) {
  amounts held;
  amounts owned;
  for (const auto* row : rows) {
    if (row->version > reply.version) break;
    for (const auto& [asset, after] : to_result(*row).balances) held[asset] = after;
    row->for_each_gain([&](const std::string& asset, amount gain) { owned[asset] += gain; });
  }
  auto shown = reply.balances;
  for (const auto& [asset, units] : reply.debts) {
    EXPECT_FALSE(reply.balances.contains(asset));
    shown[asset] -= units;
    held[asset] -= units;
  }
  check_timed_balances(reply, shown, owned);
  // It may show the goods of a lapsed hold as back.
  for (const auto& [asset, units] : owned) EXPECT_GE(shown[asset], held[asset]);
  for (const auto& [asset, units] : reply.on_hold) shown[asset] += units;
  EXPECT_EQ(economy::without_zeros(shown), economy::without_zeros(owned));
}

/// A page has the items that the account had at some version, in hand or on hold, and all that were in hand.
void check_item_page(const result& reply, std::int64_t known_version,
                     const std::vector<const economy::entry*>& rows) {
  using item_set = std::map<std::string, std::int64_t>;
  item_set shown;
  item_set held;
  item_set owned;
  for (const auto& each : reply.items) shown[each.id] = each.revision;
  bool was_so = known_version == 0 && shown.empty();
  for (const auto* row : rows) {
    row->for_each<economy::item_record>([&](const economy::item_record& each) {
      held.erase(each.item.id);
      owned.erase(each.item.id);
      if (each.place == economy::item_place::inventory) held[each.item.id] = each.item.revision;
      if (each.place <= economy::item_place::on_hold) owned[each.item.id] = each.item.revision;
    });
    was_so = was_so || (row->version >= known_version && std::ranges::includes(shown, held) &&
                        std::ranges::includes(owned, shown));
  }
  EXPECT_TRUE(was_so) << to_json(reply);
}

void check_inbox(const result& reply, const std::vector<economy::entry>& entries) {
  for (const auto& each : reply.holds) {
    EXPECT_TRUE(each.account == reply.account || each.to == reply.account);
    EXPECT_EQ(std::ranges::count(entries, each.transaction, &economy::entry::transaction), 1);
  }
}

/// It leads back to the item's birth, through transactions that list it.
void check_trail(const result& reply) {
  if (!reply.item || reply.archived_before) return;
  ASSERT_FALSE(reply.trail.empty());
  EXPECT_EQ(reply.trail.back().result.op, "grant");
  EXPECT_EQ(reply.owner.value_or(reply.trail.front().result.account), reply.trail.front().result.account);
  for (const auto& each : reply.trail)
    EXPECT_EQ(std::ranges::count(each.result.items, reply.item->id, &item::id), 1);
}

void check_page(const history& asked, const result& reply, std::vector<const economy::entry*> rows) {
  std::erase_if(rows, [&](const auto* row) {
    return row->remarks.batch || (row->remarks.refusal && !asked.include_refused);
  });
  if (reply.transactions.empty()) return;
  const auto& newest = reply.transactions.front().result.transaction;
  while (!rows.empty() && rows.back()->transaction != newest) rows.pop_back();
  if (reply.archived_before) {
    ASSERT_LE(reply.transactions.size(), rows.size());
    for (const auto* left_out : std::span{rows}.first(rows.size() - reply.transactions.size()))
      EXPECT_LT(left_out->time, *reply.archived_before);
  } else {
    ASSERT_EQ(std::ssize(reply.transactions), std::min(asked.limit, std::ssize(rows)));
  }
  auto row = rows.rbegin();
  for (const auto& each : reply.transactions) {
    auto stored = to_result(**row++);
    // The page has every later entry of the account, and so each refund.
    for (const auto* later : rows) {
      const auto* of = economy::original_of(*later);
      if (of == nullptr || *of != stored.transaction || !later->is_applied()) continue;
      stored.refunded_by.push_back(later->transaction);
      const auto* notice = std::get_if<chargeback>(&later->request->op);
      if (notice != nullptr && notice->money == 0) stored.refunded_by.clear();
    }
    EXPECT_EQ(outcome_of(each.result), outcome_of(stored));
  }
}

/// Each read shows a state that the account has been in, and none older than a caller knew of.
void check_reads(const simulation_record& run, const std::vector<economy::entry>& entries) {
  std::map<std::string, std::vector<const economy::entry*>> rows;
  for (const auto& entry : entries) rows[entry.account].push_back(&entry);
  for (const auto& [asked, known_version, answers] : run.reads) {
    const auto& reply = answers.at(0);
    if (!reply.ok()) continue;
    if (const auto* page = std::get_if<history>(&asked.op)) {
      check_page(*page, reply, rows[asked.account]);
      if (reply.archived_before && reply.transactions.empty()) continue;
      EXPECT_GE(reply.transactions.empty() ? 0 : reply.transactions.front().result.version, known_version);
    } else if (economy::is_any_of<balance>(asked)) {
      check_balance(reply, rows[asked.account]);
      EXPECT_GE(reply.version, known_version);
    } else if (economy::is_any_of<items>(asked)) {
      check_item_page(reply, known_version, rows[asked.account]);
    } else if (economy::is_any_of<holds>(asked)) {
      check_inbox(reply, entries);
    } else if (economy::is_any_of<lookup>(asked)) {
      check_trail(reply);
    } else {
      EXPECT_GE(reply.offers.at("rare").stock_left,
                workload::rare_stock - run.database->tables.stock.at("rare"));
    }
  }
}

void check_events(const simulation_record& run, const std::vector<economy::entry>& entries) {
  std::map<std::string, std::vector<std::string>> due;
  for (const auto& entry : entries) {
    if (entry.is_applied()) due[entry.account].push_back(to_json(to_result(entry)));
  }
  std::set<std::string> ids;
  std::map<std::string, std::vector<std::string>> delivered;
  for (const auto& [id, stored] : run.events) {
    if (ids.insert(id).second) delivered[stored.result.account].push_back(to_json(stored.result));
  }
  EXPECT_EQ(delivered, due);
}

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
      if (!entry.repaid().empty()) ++seen["repaid"];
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
