// The audit of one account: its rows by themselves, and against its balances, marks and lots.
#include "tests/books/books_fixture.hpp"

namespace bursar::books {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Replay : public Books {
 protected:
  Replay() {
    run("mira", grant{{{"gold", 100}}});
    run("mira", spend{{{"gold", 30}}});
    run("mira", spend{{{"gold", 20}}});
  }

  /// Leaves her owing 4 gems.
  void charge_back() {
    const auto pack = run("mira", reward{"pack", "receipt", 1, payment{"JPY", 100, "apple"}});
    run("mira", spend{{{"gems", 4}}});
    run("mira", refund{.of = pack.transaction, .debt = true});
  }

  [[nodiscard]] account_tables true_tables(amount gold) const {
    const auto written = changes();
    const auto& last = entries.back();
    return {{"mira", {last.sequence}, last.version, last.time},
            {{"mira", "gold", gold}},
            written.of<mark_row>().put,
            written.of<lot_row>().put};
  }

  static texts faults_in(const std::vector<difference>& found) {
    texts faults;
    for (const auto& each : found) faults.push_back(each.fault);
    return faults;
  }
};

TEST_F(Replay, TrueRowsAddUpToTheirTables) {
  charge_back();
  const auto log = replay("mira");
  EXPECT_EQ(damage_in(log), texts{});
  EXPECT_EQ(log.sum_of("gold"), 50);
  EXPECT_EQ(faults_in(compare(log, true_tables(50))), texts{});
}

TEST_F(Replay, AGapMeansThatNothingIsRebuiltFromTheRows) {
  entries.erase(entries.begin() + 1);
  const auto log = replay("mira");
  EXPECT_THAT(damage_in(log),
              ElementsAre(HasSubstr("row 3 follows row 1"), HasSubstr("row 3 breaks the chain")));
  EXPECT_FALSE(log.is_whole());
  EXPECT_FALSE(compare(log, true_tables(50)).at(0).can_be_mended);
}

TEST_F(Replay, ABrokenChainDiscreditsOnlyItsAsset) {
  entries[2].lines[0].balance_after = 60;
  const auto log = replay("mira");
  EXPECT_THAT(damage_in(log), ElementsAre(HasSubstr("70 -20 gives a balance_after of 60")));
  EXPECT_EQ(log.sum_of("gold"), 50);
  EXPECT_FALSE(log.vouches_for("gold"));
  EXPECT_TRUE(log.vouches_for("gems"));
}

TEST_F(Replay, EachEditedColumnIsNamed) {
  const std::vector<std::pair<std::function<void(codec::row&)>, std::string>> edits{
      {[](codec::row& row) { row.lines = R"([["gold",900,900]])"; }, "was edited after it was written"},
      {[](codec::row& row) { row.version = 7; }, "has version 7, not 1"},
      {[](codec::row& row) { row.key.clear(); }, "isn't stored under its request's key"},
      {[](codec::row& row) { row.op = "spend"; }, "has another op"},
      {[](codec::row& row) { row.transaction += "0"; }, "has an id that doesn't lead to it"},
      {[](codec::row& row) { row.request = "?"; }, "can't be decoded"}};
  for (const auto& [edit, fault] : edits) {
    auto row = codec::encode(entries[0]);
    edit(row);
    account_replay log{"mira"};
    log.add(row, *db, old);
    EXPECT_THAT(damage_in(log), ElementsAre(HasSubstr(fault)));
  }
}

TEST_F(Replay, AnAcceptanceForgivesOnlyTheBalancesThatItNames) {
  run("mira", grant{{{"gold", 1}}});
  entries.erase(entries.begin() + 1);
  entries[2].lines.clear();
  entries[2].remarks.accepted = amounts{{"gold", 80}};
  EXPECT_EQ(damage_in(replay("mira")), texts{});
  entries[2].remarks.accepted = amounts{{"gold", 50}};
  EXPECT_THAT(damage_in(replay("mira")), ElementsAre(HasSubstr("have changed since row 4 accepted them")));
}

TEST_F(Replay, APeriodicRewardIsPaidOnceInItsPeriod) {
  auto again = run("mira", reward{"daily"});
  again.transaction = economy::format_transaction_id({}, std::array{++again.sequence});
  ++again.version;
  ++again.lines[0].balance_after;
  entries.push_back(again);
  EXPECT_THAT(damage_in(replay("mira")),
              ElementsAre(HasSubstr("rows 4 and 5 paid the reward \"daily\" in one period")));
}

TEST_F(Replay, AUniqueAssetChangesOnlyByItsItems) {
  run("mira", purchase{"rare"});
  std::ranges::find(entries[3].lines, "blade", &economy::ledger_line::asset)->change = 2;
  EXPECT_THAT(damage_in(replay("mira")), testing::Contains(HasSubstr("by other than its items")));
}

TEST_F(Replay, ALotFollowsFromItsLastChange) {
  charge_back();
  first_record<economy::paid_record>(entries[3]).changes.at(0).left.money += 1;
  EXPECT_THAT(damage_in(replay("mira")), testing::Contains(HasSubstr("row 5 breaks the chain of a lot")));
}

TEST_F(Replay, ADebtFollowsFromItsRecordsAndNoGainGetsPastIt) {
  charge_back();
  const auto indebted = replay("mira").state();
  auto gift = entries[0];
  gift.lines[0].asset = "gems";
  EXPECT_EQ(debt_fault(gift, indebted, *db), "adds \"gems\" while some is owed");
  first_record<economy::debt_record>(entries[5]).owed = 3;
  EXPECT_THAT(damage_in(replay("mira")), testing::Contains(HasSubstr("row 6 changes a debt by other than")));
}

TEST_F(Replay, ABalanceThatIsTooHighIsMendedOnlyWithConsent) {
  const auto log = replay("mira");
  const auto high = compare(log, true_tables(51));
  EXPECT_THAT(faults_in(high), ElementsAre(HasSubstr("51 \"gold\", but its ledger sums to 50")));
  EXPECT_TRUE(lowers(high));
  const auto low = compare(log, true_tables(49));
  EXPECT_FALSE(lowers(low));
  change_set due;
  add_due(due, true_tables(49), low);
  EXPECT_TRUE(due.of<balance_row>().put == true_tables(50).balances);
  EXPECT_NE(due.of<account_row>().put.at(0).head, true_tables(49).row.head);
}

TEST_F(Replay, ARecentBalanceOutranksASavedOne) {
  auto stored = true_tables(100);
  stored.row.recent_balances = "\ngold\t50";
  EXPECT_EQ(faults_in(compare(replay("mira"), stored)), texts{});
  stored = true_tables(50);
  stored.row.recent_balances = "\ngold\t100";
  EXPECT_THAT(faults_in(compare(replay("mira"), stored)), ElementsAre(HasSubstr("holds 100")));
}

TEST_F(Replay, ARowThatIsAheadOfItsTransactionsIsPutBackOnlyWithConsent) {
  const auto stored = true_tables(50);
  entries.pop_back();
  const auto found = compare(replay("mira"), stored);
  EXPECT_THAT(faults_in(found), ElementsAre(HasSubstr("is at row 3"), HasSubstr("sums to 70")));
  EXPECT_TRUE(lowers(found));
}

TEST_F(Replay, PuttingADebtBackNeedsConsentUnlessAllMarksWereLost) {
  charge_back();
  const auto log = replay("mira");
  auto stored = true_tables(50);
  std::erase_if(stored.marks, [](const mark_row& row) { return row.id.kind == economy::marks::debt::kind; });
  EXPECT_THAT(faults_in(compare(log, stored)), ElementsAre("lacks the state \"debt gems\" that row 6 set"));
  EXPECT_TRUE(lowers(compare(log, stored)));
  stored.marks.clear();
  EXPECT_FALSE(lowers(compare(log, stored)));
}

}  // namespace
}  // namespace bursar::books
