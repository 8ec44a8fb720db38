#include <gmock/gmock.h>

#include "tests/economy/money_fixture.hpp"

namespace bursar::test {
namespace {

class PartRefund : public Money {
 protected:
  result undo(const result& original, std::optional<amount> quantity) {
    return send(original.account, refund{.of = original.transaction, .quantity = quantity});
  }
};

TEST_F(PartRefund, OneOfThreePacksThenTheRestThenNothing) {
  const auto packs = claim("mira", "receipt-1", 3);
  const auto one = undo(packs, 1);
  EXPECT_EQ(one.changes, gems(-100));
  const auto too_many = undo(packs, 3);
  EXPECT_EQ(too_many.error, error_code::already_refunded);
  EXPECT_EQ(too_many.details.left, 2);
  const auto rest = undo(packs, {});
  EXPECT_EQ(rest.changes, gems(-200));
  EXPECT_EQ(undo(packs, {}).error, error_code::already_refunded);
  EXPECT_EQ(undo(packs, 1).details.transaction, rest.transaction);
  EXPECT_EQ(claim("mira", "receipt-1", 3).refunded_by, (std::vector{one.transaction, rest.transaction}));
}

TEST_F(PartRefund, ABurstOfThemStopsAtTheQuantity) {
  give("mira", {{"gold", 250}, {"potion", 50}});
  const auto bought = buy("mira", "potion", 10);
  std::vector<request> refunds;
  while (refunds.size() < 8) refunds.push_back(make("mira", refund{.of = bought.transaction, .quantity = 3}));
  EXPECT_EQ(count(send_all(refunds), error_code::already_refunded), 5);
  EXPECT_EQ(holdings("mira"), (amounts{{"gold", 225}, {"potion", 51}}));
}

TEST_F(PartRefund, APoolsLastDrawnPartReturnsFirst) {
  give("mira", {{"gold", 300}, {"gems_free", 14}, {"gems_paid", 50}});
  const auto bought = buy("mira", "winter_bundle", 3);
  economy->publish_catalog(paid_catalog("[offers.other]\nprice = {}\ngrants = { potion = 1 }\n"));
  EXPECT_EQ(undo(bought, 1).changes, (amounts{{"gems_paid", 10}, {"gold", 100}, {"potion", -10}}));
  EXPECT_EQ(undo(bought, 1).changes,
            (amounts{{"gems_free", 4}, {"gems_paid", 6}, {"gold", 100}, {"potion", -10}}));
  EXPECT_EQ(undo(bought, 1).changes, (amounts{{"gems_free", 10}, {"gold", 100}, {"potion", -10}}));
}

TEST_F(PartRefund, GoesWithDebt) {
  const auto packs = claim("mira", "receipt-1", 3);
  send("mira", spend{gems(250)});
  EXPECT_EQ(send("mira", refund{.of = packs.transaction, .quantity = 1, .debt = true}).shortfall, gems(50));
  EXPECT_EQ(charge_back(packs).shortfall, gems(200));
  EXPECT_EQ(debts("mira"), gems(250));
}

TEST_F(PartRefund, IsNotForUnitsThatDiffer) {
  economy->publish_catalog(paid_catalog(R"(
    [tables.box.entries.coin]
    weight = 1
    grants = { gold = 1 }
    [rewards.box]
    draws = { box = 1 }
    [rewards.blade]
    grants = { blade = 1 }
    [rewards.tickets]
    grants = { ticket = 6 }
  )"));
  const std::vector<std::pair<result, std::string>> originals{
      {send("mira", reward{"box", "s", 2}), "made draws"},
      {send("mira", reward{"blade", "s", 2}), "made items"},
      {send("mira", reward{"tickets", "s", 2}), "discarded"},
      {give("mira", {{"gold", 2}}), "no purchase or reward"},
      {claim("mira", "receipt-1"), "quantity of only 1"}};
  for (const auto& [original, why] : originals) {
    const auto reply = undo(original, 2);
    EXPECT_EQ(reply.error, error_code::not_refundable) << why;
    EXPECT_THAT(reply.message, testing::HasSubstr(why));
    EXPECT_TRUE(undo(original, {}).ok()) << why;
  }
}

class Restore : public Money {
 protected:
  Restore() {
    economy->publish_catalog(paid_catalog(R"(
      [offers.starter]
      price = {}
      grants = { potion = 1 }
      limit = { count = 1, per = "ever" }
      [offers.three_a_day]
      price = {}
      grants = { potion = 1 }
      limit = { count = 3, per = "day" }
      [offers.two_in_all]
      price = {}
      grants = { potion = 1 }
      stock = 2
      [offers.one_a_day_in_all]
      price = {}
      grants = { potion = 1 }
      stock = { count = 1, per = "day" }
    )"));
  }

  result restore(const result& original, std::optional<amount> quantity = {}) {
    auto reply =
        send(original.account, refund{.of = original.transaction, .quantity = quantity, .restore = true});
    EXPECT_TRUE(reply.ok()) << reply.message;
    return reply;
  }
};

TEST_F(Restore, AOnceEverOfferCanBeBoughtAgain) {
  send("jun", refund{buy("jun", "starter").transaction});
  EXPECT_EQ(buy("jun", "starter").error, error_code::limit_reached);
  restore(buy("mira", "starter"));
  EXPECT_TRUE(buy("mira", "starter").ok());
  EXPECT_EQ(buy("mira", "starter").error, error_code::limit_reached);
}

TEST_F(Restore, LowersOnlyACountThatStillIncludesTheSale) {
  const auto yesterdays = buy("mira", "three_a_day", 2);
  wait(std::chrono::days{1});
  const auto todays = buy("mira", "three_a_day", 3);
  restore(yesterdays);
  EXPECT_EQ(buy("mira", "three_a_day").error, error_code::limit_reached);
  restore(todays, 1);
  EXPECT_EQ(buy("mira", "three_a_day", 2).error, error_code::limit_reached);
  EXPECT_TRUE(buy("mira", "three_a_day").ok());

  const auto before_the_reset = buy("mira", "starter");
  send("mira", reset{.offer = "starter"});
  buy("mira", "starter");
  restore(before_the_reset);
  EXPECT_EQ(buy("mira", "starter").error, error_code::limit_reached);
}

TEST_F(Restore, PutsUnitsBackInStock) {
  const auto both = buy("mira", "two_in_all", 2);
  send("mira", refund{.of = both.transaction, .quantity = 1});
  EXPECT_EQ(buy("jun", "two_in_all").error, error_code::sold_out);
  restore(both);
  EXPECT_EQ(send("jun", shop{}).offers.at("two_in_all").stock_left, 1);
  const purchase one{"two_in_all"};
  EXPECT_EQ(count(send_all({make("jun", one), make("ren", one), make("ada", one)}), error_code::sold_out), 2);
}

TEST_F(Restore, AddsNothingToALaterPeriodsStock) {
  const auto yesterdays = buy("mira", "one_a_day_in_all");
  wait(std::chrono::days{1});
  const auto todays = buy("mira", "one_a_day_in_all");
  restore(yesterdays);
  EXPECT_EQ(buy("jun", "one_a_day_in_all").error, error_code::sold_out);
  restore(todays);
  EXPECT_TRUE(buy("jun", "one_a_day_in_all").ok());
}

TEST_F(Restore, FreesAReceiptForExactlyOneOtherAccount) {
  const auto packs = claim("old", "receipt-1", 2);
  restore(packs, 1);
  EXPECT_EQ(claim("new-0", "receipt-1").details.owner, "old");
  restore(packs);
  EXPECT_TRUE(claim("old", "receipt-1", 2).replayed);
  std::vector<request> claims;
  while (claims.size() < 6)
    claims.push_back(make("new-" + std::to_string(claims.size()), reward{"gem_pack", "receipt-1"}));
  const auto results = send_all(claims);
  ASSERT_EQ(count(results, error_code::source_taken), 5);
  const auto winner = *std::ranges::find_if(results, &result::ok);
  EXPECT_EQ(send("", lookup{.source = "receipt-1"}).transactions.at(0).result.transaction,
            winner.transaction);
  EXPECT_EQ(claim("late", "receipt-1").details.owner, winner.account);
  EXPECT_EQ(holdings("old"), amounts{});
}

}  // namespace
}  // namespace bursar::test
