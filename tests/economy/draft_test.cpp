#include <gtest/gtest.h>

#include "codec/catalog_file.hpp"
#include "economy/decide.hpp"
#include "economy/ensure.hpp"
#include "tests/support/workload.hpp"

namespace bursar::economy {
namespace {

class Draft : public testing::Test {
 protected:
  decision run(const std::string& account, operation op, const std::string& key = {}) {
    return decide(std::make_shared<request>(request{account, key, std::move(op)}), books, terms, {});
  }

  void record(effects made) {
    books.record(std::make_shared<request>(request{"mira", "", grant{}}), std::move(made), {}, 1);
  }

  const account_state rich{{7, {}}, 5, {{"gold", 100}, {"free", 100}}, {}};
  const catalog terms = codec::parse_catalog(test::workload::catalog, "catalog");
  facts known;
  std::function<std::uint64_t()> random = [next = std::uint64_t{0}]() mutable { return ++next; };
  draft books{{[this](const std::string& id) { return id == "cold" ? nullptr : &rich; }, known, random}};
};

TEST_F(Draft, GoesBackToASavepointInEveryAccountAndRecord) {
  run("mira", purchase{"deal"}, "kept");
  const auto point = books.save();
  run("mira", purchase{"deal"}, "limited");
  run("mira", purchase{"rare"}, "stocked");
  run("jun", reward{"pack", "receipt"});
  run("jun", transfer{{{"mira", "jun", {{"gold", 5}}}}}, "gift");
  ASSERT_EQ(books.entries_since(point).size(), 5U);
  EXPECT_EQ(books.version_at(point, books.account("mira")), 6);

  books.roll_back(point);
  EXPECT_EQ(books.account("mira").balances(), (amounts{{"free", 93}, {"gold", 100}, {"ticket", 1}}));
  EXPECT_EQ(books.account("mira").find_mark<marks::limit>("deal")->bought, 1);
  EXPECT_EQ(books.account("jun").changes().head, rich.head);
  EXPECT_EQ(books.units_sold("rare"), 0);
  EXPECT_EQ(books.find_claim(source_claim("receipt")), nullptr);
  EXPECT_EQ(books.find_key({"mira", "limited"}), nullptr);
  EXPECT_NE(books.find_key({"mira", "kept"}), nullptr);
}

TEST_F(Draft, CommitsOnlyTheGuessesThatTheCommitTests) {
  EXPECT_EQ(run("mira", purchase{"rare", 5}, "sale").needs, condition::commit);
  EXPECT_EQ(run("mira", reward{"pack", "receipt"}).needs, condition::commit);
  EXPECT_EQ(run("mira", spend{{{"gold", 999}}}, "refusal").needs, condition::commit);
  EXPECT_EQ(run("jun", purchase{"rare", 5}, "sold out").needs, condition::more_facts);
  EXPECT_EQ(run("jun", transfer{{{"jun", "cold", {{"gold", 1}}}}}, "gift").needs, condition::more_facts);
}

TEST_F(Draft, LeavesSomeOfManyNoticesForOneSourceToTheNextDraft) {
  run("mira", reward{"pack", "receipt"});
  const auto poll = [&](int hour) {
    return run("", chargeback{"receipt", timestamp{} + std::chrono::hours{hour}, 0}).needs;
  };
  int hour = 1;
  while (hour < 1000 && poll(hour) != condition::another_draft) ++hour;
  EXPECT_LT(hour, 200);
}

TEST_F(Draft, TakesAWholeRoundOfNoticesForDifferentSources) {
  for (int number = 0; number < 512; ++number) {
    const auto source = std::to_string(number);
    run(source, reward{"pack", source});
    ASSERT_NE(run("", chargeback{source, timestamp{}}).needs, condition::another_draft) << number;
  }
}

TEST_F(Draft, AsksNothingByTheIdOfItsOwnEntry) {
  const auto paid = run("mira", reward{"pack", "receipt"}).take_result(books.entries());
  record({.records = {put_mark("", marks::refunds{1})}});
  EXPECT_NE(run("mira", reward{"pack", "receipt"}).needs, condition::more_facts);
  run("mira", history{});
  run("", lookup{.source = "receipt"});
  EXPECT_EQ(std::ranges::count(books.asked().claims, refund_claim(paid.transaction, "mira")), 0);
}

TEST_F(Draft, FindsNoItemInAnAccountThatHasYetToBeLoaded) {
  for (const std::string account : {"mira", "cold"}) {
    known.items[account] = placed_item{{account, 1}, {.item = {account, "blade"}}};
    EXPECT_EQ(books.find_item_in(account, account) != nullptr, account == "mira");
  }
}

TEST_F(Draft, KeysBelongToTheirAccounts) {
  const auto first = run("mira", spend{{{"gold", 1}}}, "k").take_result(books.entries());
  const auto second = run("jun", spend{{{"gold", 1}}}, "k").take_result(books.entries());
  EXPECT_FALSE(second.replayed);
  EXPECT_NE(first.transaction, second.transaction);
}

TEST_F(Draft, TakesNoEntryThatBreaksAnInvariant) {
  EXPECT_THROW(record({.lines = {{"gold", 1, 102}}}), broken_invariant);
  EXPECT_THROW(record({.lines = {{"gold", -101, -1}}}), broken_invariant);
  EXPECT_THROW(record({.lines = {{"gold", 1, 101}}, .remarks = {refusal{}}}), broken_invariant);
  EXPECT_THROW(record({.records = {claim_record{"x"}, claim_record{"x"}}}), broken_invariant);
  EXPECT_TRUE(books.entries().empty());
}

}  // namespace
}  // namespace bursar::economy
