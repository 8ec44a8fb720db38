// The audit of what spans accounts: links between rows, claims, items, holds, stock and the outbox.
#include "books/audit/audit.hpp"
#include "books/audit/links.hpp"
#include "tests/books/books_fixture.hpp"

namespace bursar::books {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class SharedTables : public Books {
 protected:
  SharedTables() { run("mira", grant{{{"gold", 100}}}); }

  /// With `entries` as the rows.
  texts link_faults() {
    change_set stored;
    std::ranges::transform(entries, std::back_inserter(stored.rows),
                           [](const auto& each) { return codec::encode(each); });
    db->write(stored);
    texts faults;
    for (const auto& each : check_links(*db, entries, {}, doubted)) faults.push_back(each.fault);
    return faults;
  }

  template <class Table>
  texts row_faults() {
    row_check<Table> check;
    for (const auto& each : entries) check.add(each);
    texts faults;
    for (auto wrong = std::optional{check.check_added(*db)}; wrong; wrong = check.check_next_stored(*db)) {
      for (const auto& each : *wrong) faults.push_back(each.fault);
    }
    return faults;
  }

  texts claim_faults() {
    claim_check check;
    for (const auto& each : entries) check.add(each);
    std::vector<row_fault> damage;
    texts faults;
    for (auto wrong = std::optional{check.check_added(*db, damage)}; wrong;
         wrong = check.check_next_stored(*db, 9, {})) {
      for (const auto& each : *wrong) faults.push_back(each.mismatch);
    }
    for (const auto& each : damage) faults.push_back(each.fault);
    return faults;
  }

  template <class Row>
  void edit(const std::vector<Row>& deleted, const std::vector<Row>& put = {}) {
    change_set deletions;
    change_set insertions;
    for (const auto& row : deleted) deletions.erase(row);
    for (const auto& row : put) insertions.put(row);
    db->write(deletions);
    db->write(insertions);
  }

  suspects doubted;
};

TEST_F(SharedTables, ATransferWithBothSidesHasNoFault) {
  run("mira", transfer{{{"mira", "jun", {{"gold", 5}}}}});
  EXPECT_EQ(link_faults(), texts{});
  EXPECT_TRUE(doubted.trusts({"jun", 1}));
}

TEST_F(SharedTables, ALostSideMakesBothAccountsSuspect) {
  run("mira", transfer{{{"mira", "jun", {{"gold", 5}}}}});
  std::erase_if(entries, [](const auto& each) { return each.account == "jun"; });
  EXPECT_THAT(link_faults(), ElementsAre(HasSubstr("lacks the row of account \"jun\"")));
  EXPECT_FALSE(doubted.trusts({"mira", 1}) || doubted.trusts({"jun", 1}));
  doubted.note_acceptance({"mira", 3});
  EXPECT_FALSE(doubted.trusts({"mira", 2}));
  EXPECT_TRUE(doubted.trusts({"mira", 4}));
}

TEST_F(SharedTables, TheSidesOfATransferNetToZero) {
  run("mira", transfer{{{"mira", "jun", {{"gold", 5}}}}});
  std::ranges::find(entries, "jun", &economy::entry::account)->lines[0].change = 6;
  EXPECT_THAT(link_faults(), ElementsAre(HasSubstr("nets to 1 \"gold\", not to zero")));
}

TEST_F(SharedTables, ABatchNeedsEachOfItsSteps) {
  run("mira", batch{{{.op = spend{{{"gold", 1}}}}, {.account = "jun", .op = grant{{{"gold", 1}}}}}});
  std::erase_if(entries, [](const auto& each) { return each.account == "jun"; });
  EXPECT_THAT(link_faults(), ElementsAre(HasSubstr("lacks its step in row 1 of account \"jun\"")));
}

TEST_F(SharedTables, AClaimIsStoredForTheRowThatMadeItAndForNoOther) {
  run("mira", reward{"pack", "receipt"});
  db->write(changes());
  EXPECT_EQ(claim_faults(), texts{});
  auto claim = changes().of<claim_row>().put.at(0);
  edit<claim_row>({claim});
  EXPECT_THAT(claim_faults(),
              ElementsAre(HasSubstr("made the claim \"source:receipt\", which isn't stored")));
  claim.made_by.sequence = 1;
  edit<claim_row>({}, {claim});
  EXPECT_THAT(claim_faults(),
              ElementsAre(HasSubstr("is stored for another row"), HasSubstr("row 1 didn't make")));
}

TEST_F(SharedTables, AReceiptThatPaidTwiceIsDamage) {
  auto copy = run("mira", reward{"pack", "receipt"});
  db->write(changes());
  copy.account = "jun";
  entries.push_back(copy);
  EXPECT_THAT(claim_faults(), ElementsAre(HasSubstr("and so did row 2 of account \"mira\"")));
}

TEST_F(SharedTables, AnItemIsAsItsLastStepLeftIt) {
  const auto id = to_result(run("mira", purchase{"rare"})).items.at(0).id;
  run("mira", transfer{{{"mira", "jun", {}, {{id}}}}});
  db->write(changes());
  EXPECT_EQ(row_faults<item_table>(), texts{});
  auto stolen = changes().of<item_row>().put.at(0);
  stolen.at.account = "thief";
  auto forged = stolen;
  forged.last.item.id = "forged";
  edit<item_row>({}, {stolen, forged});
  EXPECT_THAT(row_faults<item_table>(), ElementsAre(HasSubstr("is stored for account \"thief\""),
                                                    HasSubstr("which no transaction took")));
}

TEST_F(SharedTables, JustTheOpenHoldsAreListed) {
  const auto ended = run("mira", hold{{{"gold", 1}}});
  const auto open = run("mira", hold{{{"gold", 2}}});
  run("mira", release{ended.transaction});
  db->write(changes());
  EXPECT_EQ(row_faults<hold_table>(), texts{});
  edit<hold_row>({open.listing().value()}, {ended.listing().value(), {{"mira", 1}}});
  EXPECT_THAT(row_faults<hold_table>(),
              ElementsAre("lists a hold that row 4 ended", "doesn't list the hold that row 3 opened",
                          "lists a hold that row 1 didn't open"));
}

TEST_F(SharedTables, AStockMayRiseDuringTheScanButMustCoverEverySale) {
  run("mira", purchase{"rare", 2});
  db->write(changes());
  db->apply(change::add_stock{{{"rare", 1}}});
  auto counted = count_all_sales(*db);
  EXPECT_EQ(counted.check(*db).at(0).mismatch(),
            "offer \"rare\": its stock counts 1 sold, but the ledger has 2");
  db->apply(change::add_stock{{{"rare", 2}}});
  EXPECT_TRUE(counted.check(*db).empty());
  counted = count_all_sales(*db);
  EXPECT_EQ(counted.check(*db).size(), 1U);
  counted.is_partial = true;
  EXPECT_TRUE(counted.check(*db).empty());
}

TEST_F(SharedTables, AnEventWithoutItsRowShowsALostTail) {
  db->write(changes());
  const auto kept = codec::encode(entries[0]);
  const auto lost = codec::encode(run("mira", spend{{{"gold", 1}}}));
  db->apply(change::insert_outbox{{{0, 2, codec::encode(std::array{&kept, &lost})}, {0, 1, "?"}}});
  texts told;
  findings found{[&](const std::string& mismatch) { told.push_back(mismatch); }};
  for (outbox_check check; check.check_next_page(*db, found, doubted);) {
  }
  EXPECT_THAT(told, ElementsAre(HasSubstr("row 2: can't be decoded"),
                                HasSubstr("row 2 of account \"mira\", which is missing")));
  EXPECT_EQ(doubted.last_row_of("mira"), 2);
}

}  // namespace
}  // namespace bursar::books
