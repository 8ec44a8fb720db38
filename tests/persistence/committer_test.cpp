#include "tests/persistence/store_fixture.hpp"

namespace bursar::persistence {
namespace {

class Committer : public Store {
 protected:
  committer writer{*db, shared.catalogs, true};
};

TEST_F(Committer, ACollisionCostsItsNeighboursNothing) {
  insert(row_of("behind", 1, "k"));
  insert(row_of("repeats", 1, "k"));
  const std::vector jobs{job_of(row_of("behind", 1, "j")),
                         job_of(row_of("repeats", 2, "k"), head_of("repeats")),
                         job_of(row_of("neighbour", 1, "k"))};
  writer.write(jobs);
  EXPECT_TRUE(jobs[0]->ended_as<verdicts::stale>());
  EXPECT_TRUE(jobs[1]->ended_as<verdicts::misinformed>());
  EXPECT_TRUE(jobs[2]->ended_as<verdicts::done>());
  EXPECT_EQ(head_of("neighbour").sequence, 1);
}

TEST_F(Committer, AnOwnerThatIsAheadOrBuildsOnAnotherCommitIsStale) {
  insert(row_of("a", 1, "k"));
  for (const auto& basis : {economy::head{5, head_of("a").nonce}, economy::head{1, economy::nonce{7}}}) {
    const auto work = job_of(row_of("a", basis.sequence + 1, "j"), basis);
    committer{*db, shared.catalogs, true}.write({work});
    EXPECT_TRUE(work->ended_as<verdicts::stale>());
  }
}

TEST_F(Committer, OfTwoCopiesOfAnAccountInAGroupTheFirstIsWritten) {
  const std::vector jobs{job_of(row_of("a", 1, "k")), job_of(row_of("a", 1, "j"))};
  writer.write(jobs);
  EXPECT_TRUE(jobs[0]->ended_as<verdicts::done>());
  EXPECT_TRUE(jobs[1]->ended_as<verdicts::stale>());
}

TEST_F(Committer, AnAccountThatIsOnlyReadIsComparedToo) {
  const auto reader = [&](const std::string& account) {
    auto work = job_of(row_of(account, 1, "k"));
    work->request.accounts.push_back({"read", economy::head{}});
    std::get<submission>(work->request.task).changes.accounts.push_back({{}, {"read"}});
    writer.write({work});
    return std::move(work->verdict.value());
  };
  EXPECT_TRUE(std::holds_alternative<verdicts::done>(reader("a")));
  EXPECT_EQ(head_of("read"), economy::head{});
  insert(row_of("read", 1, "k"));
  EXPECT_EQ(std::get<verdicts::stale>(reader("b")).accounts, std::vector<std::string>{"read"});
  EXPECT_EQ(head_of("b").sequence, 0);
}

TEST_F(Committer, ANewCatalogARepairAndARivalsTurnEachSendAWriteBack) {
  const std::vector<other_change> changes{change::insert_turns{{{holder_id{1}, "a"}}},
                                          change::put_repair{repair_stamp{1}}};
  for (const auto& each : changes) {
    write([&] {
      db->apply(change::delete_turns{{holder_id{1}}});
      db->apply(each);
    });
    const auto work = job_of(row_of("a", 1, "k"));
    committer{*db, shared.catalogs, true}.write({work});
    EXPECT_TRUE(work->ended_as<verdicts::stale>());
  }
  const auto work = job_of(row_of("a", 1, "k"));
  work->request.accounts[0].repair = repair_stamp{1};
  std::get<submission>(work->request.task).catalog = catalog_stamp{1};
  writer.write({work});
  EXPECT_TRUE(work->ended_as<verdicts::misinformed>());
}

TEST_F(Committer, ARowThatIsBehindItsTransactionsIsDamage) {
  write([&] { db->write({.rows = {row_of("a", 1, "k")}}); });
  const auto work = job_of(row_of("a", 1, "j"));
  writer.write({work});
  EXPECT_TRUE(std::get<verdicts::failed>(work->verdict.value()).is_damage);
}

TEST_F(Committer, OneClaimTwiceInAGroupIsMadeOnce) {
  const std::vector jobs{job_of(row_of("a", 1, "k")), job_of(row_of("b", 1, "k"))};
  for (const auto& work : jobs) {
    std::get<submission>(work->request.task)
        .changes.put(claim_row{codec::digest("receipt"), {work->request.accounts[0].account, 1}});
  }
  writer.write(jobs);
  EXPECT_TRUE(jobs[0]->ended_as<verdicts::done>());
  EXPECT_TRUE(jobs[1]->ended_as<verdicts::misinformed>());
}

TEST_F(Committer, ARequestThatWasAnsweredUnavailableIsNeverCommitted) {
  const std::vector jobs{job_of(row_of("late", 1, "k")), job_of(row_of("neighbour", 1, "k"))};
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
  const std::vector jobs{job_of(row_of("a", 1, "k"))};
  insert(row_of("a", 1, "k"));
  EXPECT_EQ(writer.settle(jobs), commit_outcome::rolled_back);
}

TEST_F(Committer, SettlingLeavesNoRowAndNoKey) {
  const std::vector jobs{job_of(row_of("a", 1, "k"))};
  ASSERT_TRUE(jobs[0]->request.gates[0]->lock());
  EXPECT_EQ(writer.settle(jobs), commit_outcome::rolled_back);
  EXPECT_EQ(head_of("a"), economy::head{});
  writer.write(jobs);
  EXPECT_TRUE(jobs[0]->ended_as<verdicts::done>());
}

}  // namespace
}  // namespace bursar::persistence
