#include "tests/economy/money_fixture.hpp"

namespace bursar::test {
namespace {

/// Mira has bought 100 gems.
class Debt : public Money {
 protected:
  /// Leaves her owing 30, with none in hand.
  void spend_30_and_charge_back() {
    send("mira", spend{gems(30)});
    ASSERT_TRUE(charge_back(first_).ok());
  }

  result first_ = claim("mira", "receipt-1");
};

TEST_F(Debt, WhatCantBeTakenBackIsOwed) {
  send("mira", spend{gems(30)});
  EXPECT_EQ(send("mira", refund{first_.transaction}).error, error_code::insufficient);
  const auto charged = charge_back(first_);
  EXPECT_EQ(charged.changes, gems(-70));
  EXPECT_EQ(charged.shortfall, gems(30));
  EXPECT_EQ(holdings("mira"), amounts{});
  EXPECT_EQ(debts("mira"), gems(30));
}

TEST_F(Debt, TheNextPackPaysItAndItsChargebackOwesItAgain) {
  spend_30_and_charge_back();
  const auto second = claim("mira", "receipt-2");
  EXPECT_EQ(second.changes, gems(70));
  EXPECT_EQ(second.repaid, gems(30));
  EXPECT_EQ(debts("mira"), amounts{});
  EXPECT_EQ(charge_back(second).changes, gems(-70));
  EXPECT_EQ(debts("mira"), gems(30));
}

TEST_F(Debt, APlainRefundOfWhatRepaidItOwesItAgainToo) {
  spend_30_and_charge_back();
  for (const bool partial : {false, true}) {
    EXPECT_EQ(send("mira", refund{give("mira", gems(100)).transaction, partial}).changes, gems(-70));
    EXPECT_EQ(debts("mira"), gems(30));
  }
}

TEST_F(Debt, AHoldDoesntDodgeIt) {
  const auto hidden = send("mira", hold{gems(100)}).transaction;
  EXPECT_EQ(charge_back(first_).shortfall, gems(100));
  EXPECT_EQ(send("mira", capture{hidden, "jun"}).error, error_code::insufficient);
  EXPECT_EQ(send("mira", capture{.of = hidden, .spend = true}).error, error_code::insufficient);
  const auto released = send("mira", release{hidden});
  EXPECT_EQ(released.changes, amounts{});
  EXPECT_EQ(released.repaid, gems(100));
  EXPECT_EQ(debts("mira"), amounts{});
}

TEST_F(Debt, AHoldThatLapsesPaysIt) {
  send("mira", hold{.assets = gems(100), .lasts = std::chrono::hours{1}});
  send("mira", refund{.of = first_.transaction, .debt = true});
  wait(std::chrono::hours{1});
  EXPECT_EQ(debts("mira"), amounts{});
  EXPECT_EQ(send("mira", spend{gems(1)}).error, error_code::insufficient);
}

TEST_F(Debt, ATransferDoesntDodgeIt) {
  pay("mira", "jun", gems(100));
  charge_back(first_);
  const auto back = send("mira", transfer{{{"jun", "mira", gems(60)}}});
  EXPECT_EQ(back.repaid, gems(60));
  EXPECT_EQ(send("mira", transfer{{{"jun", "mira", gems(40)}, {"mira", "ren", gems(40)}}}).error,
            error_code::insufficient);
  EXPECT_EQ(send("mira", batch{{{.op = grant{gems(40)}}, {.op = spend{gems(40)}}}}).error,
            error_code::insufficient);
  EXPECT_TRUE(send("jun", capture{send("jun", hold{gems(40)}).transaction, "mira"}).ok());
  EXPECT_EQ(holdings("mira"), amounts{});
  EXPECT_EQ(debts("mira"), amounts{});
}

TEST_F(Debt, ABatchSumsWhatItsStepsRepaid) {
  spend_30_and_charge_back();
  const auto both = send("mira", batch{{{.op = grant{gems(10)}}, {.op = grant{gems(25)}}}});
  EXPECT_EQ(both.changes, gems(5));
  EXPECT_EQ(both.repaid, gems(30));
  EXPECT_EQ(both.steps.at(1).repaid, gems(20));
}

TEST_F(Debt, TheWholePriceReturnsThoughTheGoodsAreGone) {
  give("mira", {{"gold", 100}});
  const auto bought = buy("mira", "potion", 4);
  send("mira", spend{{{"potion", 3}}});
  EXPECT_EQ(charge_back(bought).changes, (amounts{{"gold", 100}, {"potion", -1}}));
  EXPECT_EQ(debts("mira"), (amounts{{"potion", 3}}));
  EXPECT_EQ(buy("mira", "potion").changes, (amounts{{"gold", -25}}));
}

TEST_F(Debt, WhatRepaysItIsNotPastTheCap) {
  const auto tickets = give("mira", {{"ticket", 10}});
  send("mira", spend{{{"ticket", 10}}});
  charge_back(tickets);
  const auto more = give("mira", {{"ticket", 25}});
  EXPECT_EQ(std::tie(more.repaid, more.changes, more.discarded),
            std::tuple(amounts{{"ticket", 10}}, amounts{{"ticket", 10}}, amounts{{"ticket", 5}}));
}

TEST_F(Debt, AMissingItemIsShortfallAndNeverOwed) {
  const auto made = send("mira", grant{{{"blade", 1}}});
  send("mira", spend{.items = {{made.items.at(0).id}}});
  EXPECT_EQ(charge_back(made).shortfall, (amounts{{"blade", 1}}));
  EXPECT_EQ(debts("mira"), amounts{});
}

TEST_F(Debt, WhatLapsedOnHoldDoesntPayIt) {
  economy->publish_catalog(paid_catalog("[assets.coupon]\nlasts = \"2h\"\n"));
  give("jun", {{"coupon", 10}});
  wait(std::chrono::hours{1});
  give("jun", {{"coupon", 3}});
  const auto held = send("jun", hold{{{"coupon", 13}}}).transaction;
  const auto more = give("jun", {{"coupon", 5}});
  send("jun", spend{{{"coupon", 5}}});
  charge_back(more);
  wait(std::chrono::hours{1});
  EXPECT_EQ(send("jun", release{held}).repaid, (amounts{{"coupon", 3}}));
  EXPECT_EQ(std::pair(holdings("jun"), debts("jun")), std::pair(amounts{}, amounts{{"coupon", 2}}));
  EXPECT_EQ(give("jun", {{"coupon", 3}}).balances, (amounts{{"coupon", 1}}));
}

TEST_F(Debt, EndsWhenItsAssetExpires) {
  economy->publish_catalog(paid_catalog("[assets.token]\nexpires = 2026-12-26T00:00:00Z\n"));
  const auto tokens = give("jun", {{"token", 10}});
  send("jun", spend{{{"token", 10}}});
  charge_back(tokens);
  EXPECT_EQ(debts("jun"), (amounts{{"token", 10}}));
  wait(std::chrono::days{1});
  EXPECT_EQ(debts("jun"), amounts{});
}

TEST_F(Debt, IsntPaidByAHoldWhoseAssetHasExpired) {
  economy->publish_catalog(paid_catalog("[assets.token]\nexpires = 2026-12-26T00:00:00Z\n"));
  const auto tokens = give("jun", {{"token", 5}});
  const auto held = send("jun", hold{{{"token", 5}}}).transaction;
  charge_back(tokens);
  wait(std::chrono::days{1});
  const auto released = send("jun", release{held});
  EXPECT_TRUE(released.ok());
  EXPECT_EQ(std::tuple(released.repaid, holdings("jun"), debts("jun")),
            std::tuple(amounts{}, amounts{}, amounts{}));
}

TEST_F(Debt, RegenerationPaysIt) {
  economy->publish_catalog(
      paid_catalog("[assets.stamina]\nregen = { every = \"1m\", amount = 1, up_to = 5 }\n"));
  const auto extra = give("jun", {{"stamina", 8}});
  send("jun", spend{{{"stamina", holdings("jun").at("stamina")}}});
  charge_back(extra);
  wait(std::chrono::minutes{3});
  EXPECT_EQ(debts("jun"), (amounts{{"stamina", 5}}));
  wait(std::chrono::minutes{7});
  EXPECT_EQ(holdings("jun"), (amounts{{"stamina", 2}}));
  EXPECT_EQ(send("jun", spend{{{"stamina", 2}}}).balances, (amounts{{"stamina", 0}}));
  EXPECT_EQ(debts("jun"), amounts{});
}

TEST_F(Debt, IsPaidByLiveUnitsWhenTimeReleasesLapsedOnesToo) {
  economy->publish_catalog(paid_catalog("[assets.coupon]\nlasts = \"7d\"\n"));
  const amounts five{{"coupon", 5}};
  give("jun", five);
  send("jun", hold{.assets = five, .lasts = std::chrono::days{8}});
  wait(std::chrono::days{5});
  give("jun", five);
  send("jun", hold{.assets = five, .lasts = std::chrono::days{4}});
  wait(std::chrono::hours{1});
  const auto spent = give("jun", five);
  send("jun", spend{five});
  ASSERT_EQ(charge_back(spent).shortfall, five);
  wait(std::chrono::days{5});
  EXPECT_EQ(std::pair(holdings("jun"), debts("jun")), std::pair(amounts{}, amounts{}));
}

TEST_F(Debt, APlainRefundTakesNothingIfWhatRepaidItHasLapsed) {
  economy->publish_catalog(paid_catalog(R"(
    [assets.token]
    expires = 2026-12-26T00:00:00Z
    tradable = true
    [offers.bundle]
    price = { gold = 700 }
    grants = { sword = 1, token = 5 })"));
  const auto tokens = give("jun", {{"token", 10}});
  pay("jun", "ren", {{"token", 10}});
  charge_back(tokens);
  give("jun", {{"gold", 800}});
  const auto bought = buy("jun", "bundle");
  const auto traded =
      send("jun", transfer{{{"ren", "jun", {{"token", 5}}}, {"jun", "ren", {{"gold", 100}}}}});
  ASSERT_EQ(debts("jun"), amounts{});
  wait(std::chrono::days{1});
  for (const auto* original : {&bought, &traded})
    EXPECT_EQ(send(forced("jun", refund{original->transaction})).error, error_code::insufficient);
  EXPECT_EQ(holdings("jun"), (amounts{{"sword", 1}}));
}

}  // namespace
}  // namespace bursar::test
