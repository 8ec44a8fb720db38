#include "tests/economy/money_fixture.hpp"

namespace bursar::test {
namespace {

using Receipt = Money;

TEST_F(Receipt, EveryWayToFindItSaysThatItWasRefunded) {
  const auto paid = claim("mira", "receipt-1");
  const auto ways = [&] {
    std::vector found(1, claim("mira", "receipt-1").refunded_by);
    for (const auto& reply : {send("", lookup{.source = "receipt-1"}),
                              send("mira", lookup{"gem_pack", "receipt-1"}), send("mira", history{})})
      found.push_back(reply.transactions.back().result.refunded_by);
    return found;
  };
  EXPECT_EQ(ways(), std::vector(4, std::vector<std::string>{}));
  const auto charged = charge_back(paid);
  EXPECT_EQ(ways(), std::vector(4, std::vector{charged.transaction}));
  EXPECT_EQ(holdings("mira"), amounts{});
}

TEST_F(Receipt, AKeyedTransactionAndABatchShowTheirRefundsToo) {
  const auto cart = make("mira", batch{{{.op = grant{gems(5)}}, {.account = "jun", .op = grant{gems(7)}}}});
  const auto undone = send("mira", refund{send(cart).transaction});
  const auto found = send({.account = "mira", .key = cart.key, .op = lookup{}}).transactions.at(0).result;
  EXPECT_EQ(found.refunded_by, std::vector{undone.transaction});
  EXPECT_EQ(found.steps.at(1).refunded_by, std::vector{undone.steps.at(0).transaction});
  EXPECT_EQ(send("jun", history{}).transactions.back().result.refunded_by, found.steps.at(1).refunded_by);
}

TEST_F(Receipt, ATakenOneNamesItsOwner) {
  const auto paid = claim("mira", "receipt-1");
  const auto refused = claim("jun", "receipt-1");
  EXPECT_EQ(refused.error, error_code::source_taken);
  EXPECT_EQ(std::tie(refused.details.owner, refused.details.transaction),
            std::tie(paid.account, paid.transaction));
}

TEST_F(Receipt, ARefusedOneIsInTheHistoryAndMayBeClaimedAgain) {
  open(plain_catalog_with("[assets.gems_paid]", "[assets.gems_paid]\npaid = true\nmax = 150"));
  claim("mira", "receipt-1");
  EXPECT_EQ(claim("mira", "receipt-2").error, error_code::cap_exceeded);
  const auto listed = send("mira", history{.include_refused = true}).transactions.at(0);
  EXPECT_EQ(listed.result.error, error_code::cap_exceeded);
  EXPECT_EQ(listed.request.op, operation(reward{"gem_pack", "receipt-2", 1, payment{"JPY", 1000, "apple"}}));
  EXPECT_EQ(send("mira", history{}).transactions.size(), 1U);
  EXPECT_FALSE(send("", lookup{.source = "receipt-2"}).found());
  EXPECT_FALSE(send("mira", lookup{"gem_pack", "receipt-2"}).found());

  send("mira", spend{gems(50)});
  const auto again = claim("mira", "receipt-2");
  EXPECT_FALSE(again.replayed);
  EXPECT_EQ(again.balances, gems(150));
}

}  // namespace
}  // namespace bursar::test
