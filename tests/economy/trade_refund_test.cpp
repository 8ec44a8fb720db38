#include "tests/economy/money_fixture.hpp"

namespace bursar::test {
namespace {

/// Mira has traded 100 gold for 40 of Jun's gems.
class TradeRefund : public Money {
 protected:
  TradeRefund() {
    give("mira", {{"gold", 100}});
    claim("jun", "receipt-1");
    trade_ =
        send("mira", transfer{{{"mira", "jun", {{"gold", 100}}}, {"jun", "mira", gems(40)}}}).transaction;
  }

  result force(const refund& op, const std::string& account = "mira") { return send(forced(account, op)); }

  void spend_some_of_it() {
    send("mira", spend{gems(15)});
    send("jun", spend{{{"gold", 30}}});
  }

  std::string trade_;
};

TEST_F(TradeRefund, NeedsForceAndGoesThroughFreezesOnce) {
  EXPECT_EQ(send("mira", refund{trade_}).error, error_code::not_refundable);
  send("mira", freeze{});
  send("jun", freeze{});
  const auto results = send_all({forced("jun", refund{trade_}), forced("mira", refund{trade_})});
  EXPECT_EQ(count(results, error_code::already_refunded), 1);
  EXPECT_EQ(holdings("mira"), (amounts{{"gold", 100}}));
  EXPECT_EQ(holdings("jun"), gems(100));
  const auto undone = std::ranges::find_if(results, &result::ok)->transaction;
  for (const auto* account : {"mira", "jun"}) {
    const auto page = send(account, history{}).transactions;
    EXPECT_EQ(page.at(0).result.transaction, undone);
    EXPECT_EQ(page.at(2).result.refunded_by, std::vector{undone});
  }
}

TEST_F(TradeRefund, IsAllOrNoneAndNamesWhoIsShort) {
  send("jun", spend{{{"gold", 30}}});
  const auto refused = force(refund{trade_});
  EXPECT_EQ(refused.error, error_code::insufficient);
  EXPECT_EQ(refused.details.account, "jun");
  EXPECT_EQ(holdings("mira"), gems(40));
}

TEST_F(TradeRefund, APartialOneMovesBackWhatIsLeftAndReportsEachShortfall) {
  spend_some_of_it();
  const auto asked = forced("mira", refund{trade_, true});
  const auto undone = send(asked);
  EXPECT_EQ(undone.shortfall, gems(15));
  EXPECT_EQ(undone.shortfall_by_account,
            (std::map<std::string, amounts>{{"jun", {{"gold", 30}}}, {"mira", gems(15)}}));
  EXPECT_EQ(outcome_of(send(asked)), outcome_of(undone));
  EXPECT_EQ(send("jun", history{}).transactions.at(0).result.shortfall, (amounts{{"gold", 30}}));
  EXPECT_EQ(holdings("mira"), (amounts{{"gold", 70}}));
  EXPECT_EQ(holdings("jun"), gems(85));
}

TEST_F(TradeRefund, WithDebtEachGetsAllBackAndOwesTheRest) {
  spend_some_of_it();
  EXPECT_EQ(force({.of = trade_, .debt = true}).shortfall_by_account.size(), 2U);
  EXPECT_EQ(std::pair(holdings("mira"), debts("mira")), std::pair(amounts{{"gold", 100}}, gems(15)));
  EXPECT_EQ(std::pair(holdings("jun"), debts("jun")), std::pair(gems(100), amounts{{"gold", 30}}));
}

TEST_F(TradeRefund, OwedUnitsReturnWithTheirTimesAndThoseThatHaveLapsedArentOwed) {
  economy->publish_catalog(paid_catalog("[assets.coupon]\nlasts = \"2h\"\ntradable = true\n"));
  give("ada", {{"coupon", 2}});
  wait(std::chrono::hours{1});
  give("ada", {{"coupon", 3}});
  const auto second_lot = send("ada", balance{}).expiring.at("coupon").at(1);
  const auto present = pay("ada", "ren", {{"coupon", 5}});
  send("ren", spend{{{"coupon", 5}}});
  wait(std::chrono::hours{1});
  EXPECT_EQ(force({.of = present.transaction, .debt = true}, "ren").shortfall, (amounts{{"coupon", 5}}));
  EXPECT_EQ(debts("ren"), (amounts{{"coupon", 3}}));
  EXPECT_EQ(send("ada", balance{}).expiring.at("coupon"), std::vector{second_lot});
}

TEST_F(TradeRefund, OfTwoSendersTheOneWhoseLotIsLeftGetsItBack) {
  claim("ada", "receipt-2");
  claim("kai", "receipt-3");
  const auto both = send("ren", transfer{{{"ada", "ren", gems(100)}, {"kai", "ren", gems(100)}}});
  send("ren", spend{gems(100)});
  force(refund{both.transaction, true}, "ren");
  EXPECT_EQ(std::pair(holdings("ada"), holdings("kai")), std::pair(amounts{}, gems(100)));
}

TEST_F(TradeRefund, ThatOfABatchSumsItsStepsShortfalls) {
  const auto sale =
      send("market", batch{{{.account = "jun", .op = transfer{{{"jun", "ren", {{"gold", 60}}}}}},
                            {.account = "ren", .op = grant{{{"gold", 5}}}}}});
  send("ren", spend{{{"gold", 65}}});
  const auto asked = forced("market", refund{sale.transaction, true});
  for (int time = 0; time < 2; ++time)
    EXPECT_EQ(send(asked).shortfall_by_account, (std::map<std::string, amounts>{{"ren", {{"gold", 65}}}}));
}

TEST_F(TradeRefund, WhatComesBackToAMiddlemanGoesOn) {
  give("ada", {{"gold", 50}});
  give("ren", {{"gold", 50}});
  const auto chain = send("ada", transfer{{{"ada", "ren", {{"gold", 50}}}, {"ren", "kai", {{"gold", 50}}}}});
  send("ren", spend{{{"gold", 50}}});
  EXPECT_TRUE(force(refund{chain.transaction}, "kai").ok());
  EXPECT_EQ(holdings("ada"), (amounts{{"gold", 50}}));
  EXPECT_EQ(holdings("ren"), amounts{});
}

TEST_F(TradeRefund, ACapturesGoodsReturnAndItsHoldStaysClosed) {
  const auto blade = forge("mira");
  const auto held = send("mira", hold{gems(40), {{blade.id}}}).transaction;
  const auto sold = send("mira", capture{held, "ren", gems(25)}).transaction;
  EXPECT_EQ(send("mira", refund{sold}).error, error_code::not_refundable);
  send("ren", edit{.item = blade.id, .data = "+1"});
  EXPECT_EQ(force(refund{sold}).error, error_code::item_changed);
  EXPECT_EQ(force(refund{sold, true}).changes, (amounts{{"blade", 1}, {"gems_paid", 25}}));
  EXPECT_EQ(holdings("ren"), amounts{});
  EXPECT_EQ(items_of("mira").at(0).data, "+1");
  EXPECT_EQ(send("mira", release{held}).error, error_code::hold_closed);
}

TEST_F(TradeRefund, AlsoUndoesASpentCaptureAndAnAdjustButNoOtherOp) {
  const auto held = send("mira", hold{gems(40)}).transaction;
  const auto spent = send("mira", capture{.of = held, .assets = gems(25), .spend = true}).transaction;
  const auto undone = force(refund{spent});
  EXPECT_EQ(undone.balances, gems(40));
  const auto corrected = send("mira", adjust{{{"gems_paid", -40}, {"gold", 7}}}).transaction;
  EXPECT_EQ(send("mira", refund{corrected}).error, error_code::not_refundable);
  EXPECT_EQ(force(refund{corrected}).changes, (amounts{{"gems_paid", 40}, {"gold", -7}}));
  for (const auto& other : {held, undone.transaction, send("mira", freeze{}).transaction})
    EXPECT_EQ(force(refund{other}).error, error_code::not_refundable);
}

class Scam : public Game {};

TEST_F(Scam, AnEditedItemComesBackAndItsTrailShowsTheRefund) {
  const auto id = forge("mira").id;
  const auto trade = send("mira", transfer{{{"mira", "jun", {}, {{id}}}}}).transaction;
  send("jun", edit{.item = id, .bound = true});
  EXPECT_TRUE(send(forced("mira", refund{trade})).message.ends_with("partial takes it all the same"));
  const auto undone = send(forced("mira", refund{.of = trade, .partial = true}));
  const auto found = send({.op = lookup{.item = id}});
  EXPECT_EQ(found.owner, "mira");
  EXPECT_EQ(found.trail.at(2).result.refunded_by, std::vector{undone.transaction});
}

TEST_F(Scam, AForcedBatchSaysThatItsStepsArent) {
  give("mira", {{"ticket", 1}});
  const auto refused = send(forced("mira", batch{{{.op = transfer{{{"mira", "jun", {{"ticket", 1}}}}}}}}));
  EXPECT_TRUE(refused.message.ends_with("this step hasn't")) << refused.message;
}

}  // namespace
}  // namespace bursar::test
