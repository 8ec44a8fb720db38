// Refunds of goods that are on hold, or have lapsed.
#include "tests/support/game.hpp"

namespace bursar::test {
namespace {

constexpr std::string_view smithy = R"(
  assets.gold = { tradable = true }
  assets.gems = { paid = true }
  assets.bonus = { lasts = "7d", tradable = true }
  assets.token = { expires = 2027-01-05T00:00:00Z }
  assets.blade = { unique = true, tradable = true }
  offers.blade = { price = { gold = 700 }, grants = { blade = 1 } }
  offers.bonus = { price = { gold = 100 }, grants = { bonus = 20 } }
  rewards.pack = { grants = { gems = 100, bonus = 20 }, exclusive = true }
  rewards.tokens = { grants = { token = 5 } }
)";

class Whereabouts : public Game {
 protected:
  Whereabouts() : Game(smithy) {}

  result buy_blade() {
    give("ann", {{"gold", 700}});
    return buy("ann", "blade");
  }
  result claim_pack(const std::string& receipt = "apple:1") { return send("ann", reward{"pack", receipt}); }
  result charge_back(const result& claimed) {
    return send("ann", refund{.of = claimed.transaction, .debt = true});
  }
  amounts debts() { return send("ann", balance{}).debts; }
  void wait_days(int count) { wait(std::chrono::days{count}); }
};

TEST_F(Whereabouts, ARefundTakesAnItemOutOfItsHold) {
  for (const bool debt : {true, false}) {
    const auto bought = buy_blade();
    const auto held = send("ann", hold{.items = {{bought.items.at(0).id}}}).transaction;
    EXPECT_EQ(send("ann", refund{bought.transaction}).error, error_code::item_not_held);
    EXPECT_EQ(send("ann", refund{.of = bought.transaction, .partial = !debt, .debt = debt}).changes,
              (amounts{{"blade", -1}, {"gold", 700}}));
    EXPECT_EQ(send("ann", release{held}).error, error_code::hold_closed);
    EXPECT_EQ(send("ann", capture{held, "bo"}).error, error_code::hold_closed);
    EXPECT_EQ(holdings("ann"), (amounts{{"gold", 700}}));
    send("ann", spend{{{"gold", 700}}});
  }
}

TEST_F(Whereabouts, TheRestOfThatHoldReturns) {
  const auto bought = buy_blade();
  give("ann", {{"gold", 50}});
  send("ann", hold{{{"gold", 50}}, {{bought.items.at(0).id}}});
  ASSERT_TRUE(charge_back(bought).ok());
  EXPECT_EQ(holdings("ann"), (amounts{{"gold", 750}}));
  EXPECT_EQ(send("ann", balance{}).on_hold, amounts{});
}

TEST_F(Whereabouts, DebtReturnsNoPriceForAnItemThatIsGone) {
  const auto bought = buy_blade();
  send("ann", transfer{{{"ann", "bo", {}, {{bought.items.at(0).id}}}}});
  EXPECT_EQ(charge_back(bought).error, error_code::item_not_held);
  EXPECT_TRUE(send("ann", refund{.of = bought.transaction, .partial = true}).ok());
  EXPECT_EQ(holdings("ann"), amounts{});
}

TEST_F(Whereabouts, NorDoesItInATradeOrABatch) {
  const auto blade = forge("bo").id;
  give("ann", {{"gold", 1400}});
  const auto trade = send("ann", transfer{{{"bo", "ann", {}, {{blade}}}, {"ann", "bo", {{"gold", 700}}}}});
  const auto craft = send("ann", batch{{{.op = spend{{{"gold", 700}}}}, {.op = grant{{{"blade", 1}}}}}});
  const auto cart = send("ann", batch{{{.op = grant{{{"gems", 5}}}}, {.op = grant{{{"blade", 1}}}}}});
  send("ann", transfer{{{"ann", "alt", {}, {{blade}, {craft.items.at(0).id}, {cart.items.at(0).id}}}}});
  EXPECT_EQ(send(forced("ann", refund{.of = trade.transaction, .debt = true})).error,
            error_code::item_not_held);
  EXPECT_EQ(charge_back(craft).error, error_code::item_not_held);
  EXPECT_EQ(charge_back(cart).shortfall, (amounts{{"blade", 1}}));
  EXPECT_EQ(holdings("ann"), amounts{});
}

TEST_F(Whereabouts, TheRefundOfATradeTakesAnItemOutOfItsHold) {
  const auto blade = forge("bo").id;
  give("ann", {{"gold", 700}});
  const auto trade = send("ann", transfer{{{"bo", "ann", {}, {{blade}}}, {"ann", "bo", {{"gold", 700}}}}});
  send("ann", hold{.items = {{blade}}});
  ASSERT_TRUE(send(forced("ann", refund{.of = trade.transaction, .debt = true})).ok());
  EXPECT_EQ(holdings("ann"), (amounts{{"gold", 700}}));
  EXPECT_EQ(holdings("bo"), (amounts{{"blade", 1}}));
}

TEST_F(Whereabouts, UnitsThatLapsedUnusedAreNeitherOwedNorMissing) {
  int receipts = 0;
  for (auto how : {refund{}, refund{.partial = true}, refund{.debt = true}}) {
    how.of = claim_pack("apple:" + std::to_string(++receipts)).transaction;
    wait_days(16);
    const auto refunded = send("ann", how);
    EXPECT_EQ(refunded.changes, (amounts{{"gems", -100}})) << refunded.message;
    EXPECT_EQ(refunded.shortfall, amounts{});
    EXPECT_EQ(debts(), amounts{});
  }
}

TEST_F(Whereabouts, UnitsThatWereSpentAreStillOwed) {
  const auto pack = claim_pack();
  send("ann", spend{{{"bonus", 5}}});
  wait_days(16);
  give("ann", {{"gold", 1}});
  EXPECT_EQ(charge_back(pack).shortfall, (amounts{{"bonus", 5}}));
  EXPECT_EQ(debts(), (amounts{{"bonus", 5}}));
}

TEST_F(Whereabouts, LaterUnitsAreNotTakenForThoseThatLapsed) {
  const auto pack = claim_pack();
  wait_days(16);
  give("ann", {{"bonus", 30}});
  ASSERT_TRUE(charge_back(pack).ok());
  EXPECT_EQ(holdings("ann"), (amounts{{"bonus", 30}}));
}

TEST_F(Whereabouts, ALapsedUnitIsWrittenOffOnce) {
  const auto first = claim_pack("apple:1");
  const auto second = claim_pack("apple:2");
  send("ann", spend{{{"bonus", 20}}});
  wait_days(16);
  charge_back(first);
  charge_back(second);
  EXPECT_EQ(debts(), (amounts{{"bonus", 20}}));
}

TEST_F(Whereabouts, UnitsOnHoldAreNotOwedWhetherTheyLapseBeforeTheRefundOrAfter) {
  for (const int days_before : {1, 16}) {
    const auto pack = claim_pack("apple:" + std::to_string(days_before));
    ASSERT_TRUE(send("ann", hold{{{"bonus", 20}}}).ok());
    wait_days(days_before);
    EXPECT_EQ(charge_back(pack).shortfall, amounts{});
    wait_days(16);
    EXPECT_EQ(debts(), amounts{});
    EXPECT_EQ(holdings("ann"), amounts{});
  }
}

TEST_F(Whereabouts, AnAssetThatHasExpiredIsNotMissing) {
  const auto claimed = send("ann", reward{"tokens", "event"});
  wait_days(30);
  const auto refunded = send("ann", refund{claimed.transaction});
  EXPECT_TRUE(refunded.ok()) << refunded.message;
  EXPECT_EQ(refunded.shortfall, amounts{});
}

}  // namespace
}  // namespace bursar::test
