// What the protocol needs of a store, and the parts of it that run on one: the same on `memory:` and each
// server.
#include <gtest/gtest.h>

#include "events/relay.hpp"
#include "persistence/database.hpp"
#include "persistence/jobs/connection_pool.hpp"
#include "persistence/jobs/work_queue.hpp"
#include "persistence/mysql/session.hpp"
#include "tests/support/process.hpp"
#include "tests/support/server.hpp"

namespace bursar::persistence {
namespace {

using namespace std::chrono_literals;
using events::relay;

codec::row row_of(const std::string& account, economy::sequence_number sequence, const std::string& key) {
  return codec::encode(
      economy::entry{account,
                     sequence,
                     economy::format_transaction_id(economy::nonce{system_random()}, {&sequence, 1}),
                     sequence,
                     {},
                     1,
                     std::make_shared<request>(request{.account = account, .key = key, .op = freeze{}}),
                     {},
                     {}});
}

class Store : public testing::Test {
 protected:
  Store() {
    shared.connect = open_database({.database = test::new_database()}, shared.log);
    db = shared.connect();
  }

  void write(const std::function<void()>& statements) {
    const unit_of_work transaction{*db, isolation::latest};
    statements();
    db->make_durable();
  }

  void insert(const codec::row& row) {
    write([&] { db->write({.rows = {row}}); });
  }

  std::optional<failure> failure_of(const std::function<void()>& statements) {
    try {
      write(statements);
      return std::nullopt;
    } catch (const store_error& cause) {
      return cause.kind();
    }
  }

  economy::head head_of(const std::string& account) {
    const unit_of_work transaction{*db, isolation::snapshot};
    return db->read(query::survey{std::array{&account}}).heads.at(0).head;
  }

  environment shared{settings{}};
  std::unique_ptr<store> db;
};

TEST_F(Store, APlaceAndAKeyAreEachTakenOnce) {
  insert(row_of("a", 1, "k"));
  for (const auto& rival : {row_of("a", 1, "other"), row_of("a", 2, "k")}) {
    EXPECT_EQ(failure_of([&] { db->write({.rows = {rival}}); }), failure::duplicate);
  }
  insert(row_of("a", 2, ""));
  insert(row_of("a", 3, ""));
  insert(row_of("A", 1, "k"));
  EXPECT_EQ(head_of("a").sequence, 3);
}

TEST_F(Store, AFailedUnitLeavesNothing) {
  const auto row = row_of("a", 1, "k");
  change_set negative;
  negative.put(balance_row{"a", "gold", -1});
  EXPECT_EQ(failure_of([&] {
              db->write({.rows = {row}});
              db->apply(change::insert_outbox{{{0, 1, "x"}}});
              db->write(negative);
            }),
            failure::other);
  EXPECT_EQ(head_of("a"), economy::head{});
  write([&] { EXPECT_EQ(db->read(query::backlog{10}).events, 0); });
}

TEST_F(Store, ListsOfAnyLengthAreWrittenAndReadWhole) {
  std::vector<codec::row> rows(3000);
  std::vector<const std::string*> accounts;
  std::vector<account_key> keys;
  std::vector<codec::position> places;
  for (auto& row : rows) {
    row = row_of("\"\\'" + std::to_string(keys.size()), std::ssize(keys) + 1, std::string(128, 'k'));
    accounts.push_back(&row.account);
    keys.push_back({row.account, row.key});
    places.push_back({row.account, row.sequence});
  }
  write([&] { db->write({.rows = rows}); });
  const unit_of_work transaction{*db, isolation::snapshot};
  EXPECT_EQ(db->read(query::keys{keys}).size(), rows.size());
  const auto heads = db->read(query::survey{accounts}).heads;
  expectation expected;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    expected.heads.push_back(
        {rows[index].account, {rows[index].sequence, economy::nonce_of(rows[index].transaction)}});
    ASSERT_EQ(heads.at(index).head, expected.heads.back().last);
  }
  EXPECT_EQ(db->read(query::rows{places}).size(), rows.size());
  EXPECT_TRUE(db->read(query::confirm{expected}));
}

TEST_F(Store, AnyOneDifferenceFailsAConfirmation) {
  std::vector<std::string> accounts(20);
  expectation all{.heads = {}, .no_turn_within = 1min};
  for (auto& account : accounts) {
    account = "player " + std::to_string(all.heads.size());
    insert(row_of(account, 1, "k"));
    all.heads.push_back({account, head_of(account)});
  }
  const auto confirms = [&](const expectation& expected) {
    const unit_of_work transaction{*db, isolation::latest};
    return db->read(query::confirm{expected});
  };
  const std::vector<std::function<void(expectation&)>> differences{
      [](expectation& x) { x.catalog = catalog_stamp{1}; },
      [](expectation& x) { x.repair = repair_stamp{1}; },
      [](expectation& x) { x.heads.back().last.sequence = 2; },
      [](expectation& x) { x.heads.back().last.nonce = economy::nonce{7}; },
      [](expectation& x) { x.heads.back().account = "nobody"; }};
  // A few heads are looked up in another way than many.
  for (const std::size_t count : {20U, 1U}) {
    all.heads.resize(count);
    EXPECT_TRUE(confirms(all));
    for (const auto& differ : differences) {
      auto expected = all;
      differ(expected);
      EXPECT_FALSE(confirms(expected)) << count << " heads, difference " << &differ - differences.data();
    }
  }
  EXPECT_TRUE(confirms({}));
  write([&] { db->apply(change::insert_turns{{{holder_id{1}, "a"}}}); });
  EXPECT_FALSE(confirms(all));
}

TEST_F(Store, AFailureThatNobodyAskedAboutStopsTheCommit) {
  insert(row_of("a", 1, "k"));
  const auto before = row_of("b", 1, "k");
  const auto rival = row_of("a", 1, "j");
  const auto after = row_of("c", 1, "k");
  EXPECT_EQ(failure_of([&] {
              for (const auto* row : {&before, &rival, &after}) db->write({.rows = {*row}});
            }),
            failure::duplicate);
  EXPECT_EQ(head_of("b"), economy::head{});
  EXPECT_EQ(head_of("c"), economy::head{});
}

TEST_F(Store, AScanGoesInByteOrderFromWhereItLeftOff) {
  for (const auto* account : {"é", "a", "B"}) {
    insert(row_of(account, 1, "1"));
    insert(row_of(account, 2, "2"));
  }
  const unit_of_work transaction{*db, isolation::snapshot};
  std::string seen;
  for (const auto& row : db->read(query::scan_rows{{"B", 1}, 4})) seen += row.account + row.key;
  EXPECT_EQ(seen, "B2a1a2é1");
}

/// Rows of one table in key order, of which the first two have one owner if the key allows it.
template <class Row>
void check_table(store& db, const std::vector<Row>& rows, const Row& first_changed) {
  SCOPED_TRACE(table<Row>::name);
  const auto commit = [&](const change_set& changes) {
    const unit_of_work transaction{db, isolation::latest};
    db.write(changes);
    db.make_durable();
  };
  const auto read = [&](const auto& asked) {
    const unit_of_work transaction{db, isolation::latest};
    return db.read(asked);
  };
  change_set all;
  for (auto row = rows.rbegin(); row != rows.rend(); ++row) all.put(*row);
  commit(all);
  EXPECT_TRUE(read(query::scan<Row>{{}, 9}) == rows);
  EXPECT_TRUE(read(query::scan<Row>{rows[0], 1}) == std::vector{rows[1]});
  EXPECT_TRUE(read(query::scan<Row>{rows[0], 9, owner_of(rows[2])}) == std::vector{rows[1]});
  EXPECT_TRUE(read(query::by_owner<Row>{std::array{&owner_of(rows[2])}}) == std::vector{rows[2]});

  change_set again;
  again.put(first_changed);
  if (table<Row>::replaces_rows) {
    commit(again);
  } else {
    EXPECT_THROW(commit(again), store_error);
  }
  change_set fewer;
  fewer.erase(rows[1]);
  commit(fewer);
  EXPECT_TRUE(read(query::scan<Row>{{}, 9}) ==
              (std::vector{table<Row>::replaces_rows ? first_changed : rows[0], rows[2]}));
}

TEST_F(Store, EachKeyedTableKeepsEveryFieldAndItsOrder) {
  using economy::item_place;
  static_assert(std::tuple_size_v<keyed_tables<row_changes>> == 6);
  const auto digest = [](char first) { return first + std::string(31, '\0'); };
  check_table<claim_row>(*db,
                         {{digest('\0'), {"a", 1}}, {digest('\''), {"b", 2}}, {digest('\xff'), {"c", 3}}},
                         {digest('\0'), {"z", 9}});
  check_table<balance_row>(*db, {{"B", "gem", 0}, {"B", "gold", max_amount}, {"é", "gem", 3}},
                           {"B", "gem", 7});
  check_table<mark_row>(*db,
                        {{"B", {"debt", "z"}, "x"}, {"B", {"due", ""}, "\xff"}, {"a", {"debt", "z"}, "y"}},
                        {"B", {"debt", "z"}, "new"});
  check_table<item_row>(*db,
                        {{{"a", 1}, {{"1.1", "blade", 2, "'\\", true}, item_place::inventory, 3, 4}},
                         {{"a", 2}, {{"1.2", "blade", 1, ""}, item_place::on_hold, 1, 5}},
                         {{"b", 3}, {{"2.1", "bow", 1, "é"}, item_place::destroyed, 2, 6}}},
                        {{"c", 9}, {{"1.1", "blade", 3, "new"}, item_place::inventory, 4, 7}});
  check_table<lot_row>(*db,
                       {{{"a", "gem", 0, 9}, {9, 5, 50, "JPY", "apple"}},
                        {{"a", "gem", 2, 1}, {1, 6, 0}},
                        {{"b", "gem", 0, 1}, {1, 7, 70, "USD", "s"}}},
                       {{"a", "gem", 0, 9}, {9, 4, 40, "JPY", "apple"}});
  check_table<hold_row>(*db, {{{"a", 1}, "b", timestamp{}}, {{"a", 2}}, {{"b", 1}, "", timestamp{5ms}}},
                        {{"a", 1}, "c"});
}

class Committer : public Store {
 protected:
  static job_ptr submission_of(codec::row row, economy::head basis = {}) {
    auto made = std::make_shared<job>();
    made->request.accounts.push_back({row.account, basis});
    made->request.gates.push_back(std::make_shared<gate>());
    made->request.task = submission{.changes = {.rows = {std::move(row)}}, .inserts_in_each_account = true};
    return made;
  }

  committer writer{*db, shared.catalogs, true};
};

TEST_F(Committer, ACollisionCostsItsNeighboursNothing) {
  insert(row_of("behind", 1, "k"));
  insert(row_of("repeats", 1, "k"));
  const std::vector jobs{submission_of(row_of("behind", 1, "j")),
                         submission_of(row_of("repeats", 2, "k"), head_of("repeats")),
                         submission_of(row_of("neighbour", 1, "k"))};
  writer.write(jobs);
  EXPECT_TRUE(jobs[0]->ended_as<verdicts::stale>());
  EXPECT_TRUE(jobs[1]->ended_as<verdicts::misinformed>());
  EXPECT_TRUE(jobs[2]->ended_as<verdicts::done>());
  EXPECT_EQ(head_of("neighbour").sequence, 1);
}

TEST_F(Committer, AnOwnerThatIsAheadOrBuildsOnAnotherCommitIsStale) {
  insert(row_of("a", 1, "k"));
  for (const auto& basis : {economy::head{5, head_of("a").nonce}, economy::head{1, economy::nonce{7}}}) {
    const auto work = submission_of(row_of("a", basis.sequence + 1, "j"), basis);
    committer{*db, shared.catalogs, true}.write({work});
    EXPECT_TRUE(work->ended_as<verdicts::stale>());
  }
}

TEST_F(Committer, AVerdictNamesTheStaleAccountAlone) {
  insert(row_of("moved", 1, "k"));
  const auto work = submission_of(row_of("a", 1, "k"));
  work->request.accounts.push_back({"moved", economy::head{}});
  std::get<submission>(work->request.task).inserts_in_each_account = false;
  writer.write({work});
  EXPECT_EQ(std::get<verdicts::stale>(work->verdict.value()).accounts, std::vector<std::string>{"moved"});
}

TEST_F(Committer, OfTwoCopiesOfAnAccountInAGroupTheFirstIsWritten) {
  const std::vector jobs{submission_of(row_of("a", 1, "k")), submission_of(row_of("a", 1, "j"))};
  writer.write(jobs);
  EXPECT_TRUE(jobs[0]->ended_as<verdicts::done>());
  EXPECT_TRUE(jobs[1]->ended_as<verdicts::stale>());
}

TEST_F(Committer, AFenceNeedsItsPlaceAndLeavesNoRow) {
  const auto fenced = [&](const std::string& account) {
    auto work = submission_of(row_of(account, 1, "k"));
    std::get<submission>(work->request.task).changes.fences.push_back(fence_after({"read", 0}));
    return work;
  };
  writer.write({fenced("a")});
  EXPECT_EQ(head_of("a").sequence, 1);
  EXPECT_EQ(head_of("read").sequence, 0);
  insert(row_of("read", 1, "k"));
  EXPECT_THROW(writer.write({fenced("b")}), store_error);
  EXPECT_EQ(head_of("b").sequence, 0);
}

TEST_F(Committer, OneClaimTwiceInAGroupIsMadeOnce) {
  const std::vector jobs{submission_of(row_of("a", 1, "k")), submission_of(row_of("b", 1, "k"))};
  for (const auto& work : jobs) {
    std::get<submission>(work->request.task)
        .changes.put(claim_row{codec::digest("receipt"), {work->request.accounts[0].account, 1}});
  }
  writer.write(jobs);
  EXPECT_TRUE(jobs[0]->ended_as<verdicts::done>());
  EXPECT_TRUE(jobs[1]->ended_as<verdicts::misinformed>());
}

TEST_F(Committer, ARequestThatWasAnsweredUnavailableIsNeverCommitted) {
  const std::vector jobs{submission_of(row_of("late", 1, "k")), submission_of(row_of("neighbour", 1, "k"))};
  ASSERT_EQ(jobs[0]->request.gates[0]->close(), gate::closing::never_lands);
  writer.write(jobs);
  EXPECT_TRUE(jobs[0]->ended_as<verdicts::expired>());
  ASSERT_FALSE(jobs[1]->verdict);
  writer.write({jobs[1]});
  EXPECT_EQ(head_of("late").sequence, 0);
  EXPECT_EQ(head_of("neighbour").sequence, 1);
  EXPECT_EQ(jobs[1]->request.gates[0]->close(), gate::closing::may_land);
}

TEST_F(Committer, OnlyItsOwnCommitIdSettlesADoubtAsCommitted) {
  const std::vector jobs{submission_of(row_of("a", 1, "k"))};
  insert(row_of("a", 1, "k"));
  EXPECT_EQ(writer.settle(jobs), commit_outcome::rolled_back);
}

TEST_F(Committer, SettlingLeavesNoRowAndNoKey) {
  const std::vector jobs{submission_of(row_of("a", 1, "k"))};
  ASSERT_TRUE(jobs[0]->request.gates[0]->lock());
  EXPECT_EQ(writer.settle(jobs), commit_outcome::rolled_back);
  EXPECT_EQ(head_of("a"), economy::head{});
  writer.write(jobs);
  EXPECT_TRUE(jobs[0]->ended_as<verdicts::done>());
}

using Lease = Store;

TEST_F(Lease, HasOneHolderUntilThatOneReleasesIt) {
  lease first{"work", 1min, shared};
  lease second{"work", 1min, shared};
  EXPECT_TRUE(first.keep(*db));
  EXPECT_FALSE(second.keep(*db));
  second.release(*db);
  EXPECT_FALSE(second.keep(*db));
  first.release(*db);
  EXPECT_TRUE(second.keep(*db));
}

TEST_F(Lease, APausedHolderIsFencedOffOnceItIsReplaced) {
  lease paused{"work", 50ms, shared};
  lease successor{"work", 1min, shared};
  ASSERT_TRUE(paused.keep(*db));
  ASSERT_TRUE(test::eventually([&] { return successor.keep(*db); }));
  EXPECT_FALSE(paused.fenced(*db, [&] { db->apply(change::put_audit{1}); }));
  write([&] { EXPECT_FALSE(db->read(query::last_audit{})); });
  EXPECT_TRUE(successor.fenced(*db, [&] { db->apply(change::put_audit{2}); }));
  write([&] { EXPECT_EQ(db->read(query::last_audit{}).value().mismatches, 2); });
}

using Relay = Committer;

TEST_F(Relay, DeletesOnlyWhatTheSinkTook) {
  writer.write({submission_of(row_of("a", 1, "k"))});
  std::vector<std::string> offered;
  relay events{shared, [&](const std::vector<event>& some) {
                 offered.push_back(some.at(0).id);
                 if (offered.size() == 1) throw error{"the sink is down"};
               }};
  EXPECT_THROW(events.step(), error);
  EXPECT_EQ(events.step(), relay::progress::delivered);
  EXPECT_EQ(events.step(), relay::progress::nothing_pending);
  EXPECT_EQ(offered, std::vector(2, offered.at(0)));
}

TEST_F(Relay, KeepsItsLeaseWhileASlowSinkRuns) {
  writer.write({submission_of(row_of("a", 1, "k"))});
  const auto lease_left = [&] {
    const unit_of_work transaction{*db, isolation::latest};
    return db->read(query::lock_lease{"relay"}).left;
  };
  relay events{shared, [&](const std::vector<event>&) {
                 auto last = lease_left();
                 EXPECT_TRUE(test::eventually([&] {
                   const auto before = std::exchange(last, lease_left());
                   return last > before;
                 }));
               }};
  EXPECT_EQ(events.step(), relay::progress::delivered);
  EXPECT_EQ(events.step(), relay::progress::nothing_pending);
}

using WorkQueue = Committer;

TEST_F(WorkQueue, ALoneJobGoesAtOnceAndWhatQueuesMeanwhileGoesTogether) {
  work_queue queue{2, 10s, system_random};
  const instant now{};
  queue.push(submission_of(row_of("first", 1, "k")), now);
  EXPECT_EQ(queue.take(now).value().group.jobs.size(), 1U);
  for (std::size_t count = 0; count <= work_queue::max_group_rows; ++count)
    queue.push(submission_of(row_of("a", 1, "k")), now);
  EXPECT_FALSE(queue.take(now));
  queue.finish(lane::writes, {}, now);
  EXPECT_EQ(queue.take(now).value().group.jobs.size(), work_queue::max_group_rows);
}

TEST_F(WorkQueue, BesideARunningGroupTheNextWaitsBrieflyUntilItIsAsLarge) {
  work_queue queue{8, 10s, system_random};
  const instant now{};
  const auto push_and_take = [&](std::size_t jobs, instant when) {
    while (jobs-- != 0) queue.push(submission_of(row_of("a", 1, "k")), when);
    return queue.take(when).value_or(assignment{}).group.jobs.size();
  };
  EXPECT_EQ(push_and_take(3, now), 3U);
  EXPECT_EQ(push_and_take(2, now), 0U);
  EXPECT_EQ(push_and_take(1, now), 3U);
  EXPECT_EQ(push_and_take(1, now), 0U);
  EXPECT_EQ(queue.next_due(now), now + work_queue::patience);
  EXPECT_EQ(push_and_take(0, now + work_queue::patience), 1U);
}

TEST_F(WorkQueue, AJobThatCantFinishInTimeTakesNoPlaceInAGroup) {
  work_queue queue{2, 10s, system_random};
  const instant now{};
  queue.push(submission_of(row_of("first", 1, "k")), now);
  ASSERT_TRUE(queue.take(now));
  queue.finish(lane::writes, {{}, {}, {}, connection_state::works, 100ms}, now);
  for (const auto left : {50ms, 1000ms}) {
    for (std::size_t count = 0; count < work_queue::max_group_rows; ++count) {
      const auto work = submission_of(row_of("a", 1, "k"));
      work->request.due = now + left;
      queue.push(work, now);
    }
  }
  const auto jobs = queue.take(now).value().group.jobs;
  EXPECT_EQ(jobs.size(), 2 * work_queue::max_group_rows);
  EXPECT_EQ(std::ranges::count_if(jobs, &job::ended_as<verdicts::expired>), work_queue::max_group_rows);
}

TEST(ConnectionPool, OneThatFailsGetsNoWorkUntilItHasPassedATest) {
  connection_pool pool{2, system_random};
  const instant now{};
  pool.take(0);
  pool.take(1);
  pool.give_back(1, connection_state::fails, now);
  EXPECT_EQ(pool.next_for_work(), std::nullopt);
  EXPECT_EQ(pool.next_to_test(now + 1min), 1U);
  pool.take(1);
  pool.give_back(1, connection_state::works, now);
  EXPECT_EQ(pool.next_for_work(), 1U);
}

TEST(ReadOnly, IsReadFromNumbersAndFromWords) {
  for (const auto* flags : {"0 0", "OFF 0", "OFF OFF"}) EXPECT_FALSE(mysql::says_on(flags)) << flags;
  for (const auto* flags : {"1 0", "0 1", "ON 0", "NO_LOCK_NO_ADMIN 0"})
    EXPECT_TRUE(mysql::says_on(flags)) << flags;
}

}  // namespace
}  // namespace bursar::persistence
