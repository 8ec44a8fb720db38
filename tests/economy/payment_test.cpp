// What the lots' money adds up to is tested through the reports, in tests/system/test_money.py.
#include <gmock/gmock.h>

#include "tests/economy/money_fixture.hpp"

namespace bursar::test {
namespace {

using Payment = Money;
using testing::HasSubstr;

TEST_F(Payment, ABadOneIsInvalidAndSaysWhy) {
  economy->publish_catalog(paid_catalog("[assets.coins_paid]\npaid = true\n"));
  const payment yen{"JPY", 1600, "apple"};
  const std::vector<std::pair<operation, std::string>> faults{
      {grant{.assets = {{"gold", 1}}, .payment = yen}, "this gives none"},
      {reward{"match_win", "m-1", 1, yen}, "this gives none"},
      {grant{.assets = {{"gems_paid", 1}, {"coins_paid", 1}}, .payment = yen}, "coins_paid"},
      {grant{.assets = gems(1), .payment = payment{"JPY", -1, "apple"}}, "payment: amount"},
      {grant{.assets = gems(1), .payment = payment{"JPY", max_amount + 1, "apple"}}, "payment: amount"},
      {grant{.assets = gems(1), .payment = payment{"", 1, "apple"}}, "payment: currency"},
      {grant{.assets = gems(1), .payment = payment{"JPY", 1, ""}}, "payment: store"},
      {refund{.of = "t", .partial = true, .debt = true}, "not both"},
      {refund{.of = "t", .quantity = 0}, "quantity"}};
  for (const auto& [op, why] : faults) {
    const auto reply = send("mira", op);
    EXPECT_EQ(reply.status, status::invalid) << why;
    EXPECT_THAT(reply.message, HasSubstr(why));
  }
  EXPECT_TRUE(send("mira", grant{.assets = {{"gems_paid", 1}, {"gold", 5}}, .payment = yen}).ok());
}

TEST_F(Payment, IsStoredAndTellsRequestsApart) {
  auto bought = make("mira", grant{.assets = gems(100), .payment = payment{"JPY", 0, "promotion"}});
  EXPECT_TRUE(send(bought).ok());
  EXPECT_EQ(send("mira", history{}).transactions.at(0).request, bought);
  EXPECT_TRUE(send(bought).replayed);
  std::get<grant>(bought.op).payment = payment{"JPY", 1, "promotion"};
  EXPECT_EQ(send(bought).error, error_code::key_reused);
}

TEST_F(Payment, OneSpendTakesThousandsOfLotsThatWereNeverInMemory) {
  reopen([](settings& chosen) { chosen.max_resident_accounts = 0; }, paid_catalog());
  const batch sixty{{60, {.op = grant{.assets = gems(2), .payment = payment{"JPY", 21, "apple"}}}}};
  for (int round = 0; round < 40; ++round) ASSERT_TRUE(send("mira", sixty).ok());
  const auto spent = send("mira", spend{gems(4799)});
  EXPECT_EQ(spent.balances, gems(1));
  EXPECT_EQ(send("mira", refund{spent.transaction}).balances, gems(4800));
  EXPECT_TRUE(pay("mira", "jun", gems(4800)).ok());
  EXPECT_TRUE(send("jun", spend{gems(4800)}).ok());
}

TEST_F(Payment, APaidAssetStaysPaidAndHasNoOtherKindOrOverflow) {
  EXPECT_THAT([&] { economy->publish_catalog(plain_catalog()); },
              testing::ThrowsMessage<error>(HasSubstr("paid")));
  for (const std::string other : {"unique = true", "lasts = \"1d\"", "expires = 2030-01-01T00:00:00Z"})
    EXPECT_THAT(fault_in_catalog("[assets.gems]\npaid = true\n" + other), HasSubstr("only one of")) << other;
  EXPECT_THAT(fault_in_catalog("assets.gems = { paid = true, max = 5, overflow = \"discard\" }"),
              HasSubstr("a paid asset has no overflow"));
}

using PlainReceipt = Game;

TEST_F(PlainReceipt, PaysOnceAcrossAccountsAndRewards) {
  open(paid_catalog("[rewards.plain]\ngrants = { gems_paid = 100 }\n"));
  const reward receipt{"plain", "apple:1", 1, payment{"JPY", 1600, "apple"}};
  const auto claims = send_all({make("ann", receipt), make("bo", receipt), make("cy", receipt)});
  EXPECT_EQ(count(claims, error_code::none), 1);
  EXPECT_EQ(count(claims, error_code::source_taken), 2);
  const auto& paid = *std::ranges::find_if(claims, &result::ok);
  EXPECT_EQ(send("di", reward{"gem_pack", "apple:1"}).error, error_code::source_taken);
  EXPECT_EQ(send("di", reward{"plain", "apple:1"}).error, error_code::source_taken);
  EXPECT_TRUE(send(paid.account, receipt).replayed);
  EXPECT_EQ(send({.op = lookup{.source = "apple:1"}}).transactions.at(0).result.transaction,
            paid.transaction);

  ASSERT_TRUE(send(paid.account, refund{.of = paid.transaction, .restore = true}).ok());
  EXPECT_TRUE(send("di", receipt).ok());
}

TEST_F(PlainReceipt, ASourceWithNoPaymentStillPaysEachAccount) {
  for (const auto* account : {"ann", "bo"}) EXPECT_TRUE(send(account, reward{"match_win", "match-1"}).ok());
}

}  // namespace
}  // namespace bursar::test
