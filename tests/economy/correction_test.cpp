#include "tests/support/game.hpp"

namespace bursar::test {
namespace {

using Refund = Game;

TEST_F(Refund, CreditsOnceUnderAnyNumberOfKeys) {
  give("mira", {{"gold", 700}});
  const refund back{buy("mira", "sword").transaction};
  const auto results = send_all({make("mira", back), make("mira", back)});
  EXPECT_TRUE(results[0].ok());
  EXPECT_EQ(results[1].error, error_code::already_refunded);
  EXPECT_EQ(send("mira", back).details.transaction, results[0].transaction);
  EXPECT_EQ(send("mira", refund{results[0].transaction}).error, error_code::not_refundable);
  EXPECT_EQ(holdings("mira"), (amounts{{"gold", 700}}));
}

TEST_F(Refund, OneKeyCantRefundTwoTransactions) {
  const auto a = give("mira", {{"gold", 1}});
  const auto b = give("mira", {{"gold", 10}});
  send({.account = "mira", .key = "k", .op = refund{a.transaction}});
  EXPECT_EQ(send({.account = "mira", .key = "k", .op = refund{b.transaction}}).error, error_code::key_reused);
  EXPECT_EQ(holdings("mira"), (amounts{{"gold", 10}}));
}

TEST_F(Refund, ReturnsWhatWasPaidToWhereItCameFrom) {
  const amounts before{{"gems_free", 12}, {"gems_paid", 50}};
  give("mira", before);
  const auto bought = buy("mira", "daily_deal");
  economy->publish_catalog(plain_catalog_with("gems = 30", "gems = 1"));
  EXPECT_TRUE(send("mira", refund{bought.transaction}).ok());
  EXPECT_EQ(holdings("mira"), before);
}

TEST_F(Refund, APartialOneTakesWhatIsLeftAndGivesNothingBack) {
  give("mira", {{"gold", 100}});
  const auto bought = buy("mira", "potion", 4);
  send("mira", spend{{{"potion", 3}}});
  EXPECT_EQ(send("mira", refund{bought.transaction}).error, error_code::insufficient);
  const auto partial = send("mira", refund{bought.transaction, true});
  EXPECT_EQ(partial.changes, (amounts{{"potion", -1}}));
  EXPECT_EQ(partial.shortfall, (amounts{{"potion", 3}}));
}

TEST_F(Refund, KnowsOnlyTheAccountsOwnTransactions) {
  give("jun", {{"gold", 1}});
  EXPECT_EQ(send("jun", refund{give("mira", {{"gold", 1}}).transaction}).error,
            error_code::unknown_transaction);
  EXPECT_EQ(send("jun", refund{"nonsense"}).error, error_code::unknown_transaction);
}

TEST_F(Refund, SuspectsAKeyOnlyOfWhatIsNoTransactionId) {
  const auto foreign = give("mira", {{"gold", 1}}).transaction;
  EXPECT_TRUE(send("jun", refund{foreign})
                  .message.starts_with(R"(account "jun" has no transaction ")" + foreign + "\"; send it on"));
  EXPECT_TRUE(send("jun", refund{"order-1"}).message.ends_with("by its key or its source"));
}

using Support = Game;

TEST_F(Support, AnAdjustmentNamesItsOperatorAndCantOverdraw) {
  EXPECT_EQ(send({.account = "mira", .key = "k", .op = adjust{{{"gold", 5}}}}).error,
            error_code::bad_request);
  EXPECT_TRUE(send("mira", adjust{{{"gold", 5}}}).ok());
  EXPECT_EQ(send("mira", adjust{{{"gold", -6}, {"potion", 1}}}).error, error_code::insufficient);
  EXPECT_EQ(send("mira", history{}).transactions.at(0).request.operator_name, "support");
}

TEST_F(Support, AFrozenAccountCanReceiveButNotSpend) {
  send("mira", freeze{});
  give("mira", {{"gold", 100}});
  EXPECT_TRUE(send("mira", balance{}).frozen);
  EXPECT_EQ(buy("mira", "potion").error, error_code::frozen);
  EXPECT_EQ(send("mira", spend{{{"gold", 1000}}}).error, error_code::frozen);
  send("mira", unfreeze{});
  EXPECT_TRUE(buy("mira", "potion").ok());
}

TEST_F(Support, AFreezeOfAllAlsoBarsGrantsAndRewardsUntilAnUnfreeze) {
  const auto earlier = send("mira", reward{"match_win", "m-1"});
  send("mira", freeze{.all = true});
  send("mira", freeze{});
  EXPECT_TRUE(send("mira", balance{}).frozen_all);
  EXPECT_EQ(send("mira", grant{{{"gold", 1}}}).error, error_code::frozen);
  EXPECT_EQ(send("mira", reward{"match_win", "m-2"}).error, error_code::frozen);
  EXPECT_EQ(buy("mira", "potion").error, error_code::frozen);
  EXPECT_TRUE(send("mira", reward{"match_win", "m-1"}).replayed);
  EXPECT_TRUE(send(forced("mira", grant{{{"gold", 1}}})).ok());
  EXPECT_TRUE(send("mira", adjust{{{"gold", 1}}}).ok());
  EXPECT_TRUE(send("mira", refund{earlier.transaction}).ok());
  send("mira", unfreeze{});
  EXPECT_TRUE(send("mira", reward{"match_win", "m-2"}).ok());
}

using Transfer = Game;

transfer gift(const std::string& from, const std::string& to, amounts assets) {
  return {{{from, to, std::move(assets)}}};
}

TEST_F(Transfer, ATradeIsOneTransactionInBothHistories) {
  give("mira", {{"sword", 1}});
  give("jun", {{"gold", 500}});
  const auto trade =
      send("mira", transfer{{{"mira", "jun", {{"sword", 1}}}, {"jun", "mira", {{"gold", 400}}}}});
  EXPECT_EQ(trade.changes, (amounts{{"gold", 400}, {"sword", -1}}));
  const auto other_side = send("jun", history{}).transactions.at(0);
  EXPECT_EQ(other_side.result.transaction, trade.transaction);
  EXPECT_EQ(other_side.result.balances, (amounts{{"gold", 100}, {"sword", 1}}));
  EXPECT_EQ(other_side.request.account, "mira");
  EXPECT_EQ(send("jun", refund{trade.transaction}).error, error_code::not_refundable);
}

TEST_F(Transfer, AmongThreeAccountsIsOneTransactionInEachHistory) {
  give("mira", {{"sword", 1}});
  give("jun", {{"gold", 500}});
  const auto sale = send("mira", transfer{{{"mira", "jun", {{"sword", 1}}},
                                           {"jun", "mira", {{"gold", 380}}},
                                           {"jun", "guild", {{"gold", 20}}}}});
  for (const auto& [account, held] : std::map<std::string, amounts>{
           {"mira", {{"gold", 380}}}, {"jun", {{"gold", 100}, {"sword", 1}}}, {"guild", {{"gold", 20}}}}) {
    EXPECT_EQ(holdings(account), held);
    EXPECT_EQ(send(account, history{}).transactions.at(0).result.transaction, sale.transaction);
  }
}

TEST_F(Transfer, NothingMovesIfTheReceiverIsFullOrFrozen) {
  const amounts before{{"gold", 5}, {"sword", 1}, {"ticket", 1}};
  give("mira", before);
  give("full", {{"sword", 1}});
  send("frozen", freeze{});
  EXPECT_EQ(send("mira", gift("mira", "full", {{"gold", 5}, {"sword", 1}})).error, error_code::cap_exceeded);
  EXPECT_EQ(send("mira", gift("mira", "frozen", {{"gold", 5}})).details.account, "frozen");
  EXPECT_EQ(send("mira", gift("mira", "jun", {{"ticket", 1}})).error, error_code::not_tradable);
  EXPECT_EQ(holdings("mira"), before);
  EXPECT_EQ(send("full", balance{}).version, 1);
}

TEST_F(Transfer, ASenderCantPassOnWhatItIsAboutToReceive) {
  give("mira", {{"gold", 5}});
  const auto reply = send("mira", transfer{{{"mira", "jun", {{"gold", 5}}}, {"jun", "kai", {{"gold", 5}}}}});
  EXPECT_EQ(reply.error, error_code::insufficient);
  EXPECT_EQ(reply.details.account, "jun");
}

TEST_F(Transfer, ToOneselfNegativeOrBetweenOthersIsInvalid) {
  EXPECT_EQ(send("mira", gift("mira", "mira", {{"gold", 1}})).error, error_code::bad_request);
  EXPECT_EQ(send("mira", gift("mira", "jun", {{"gold", -1}})).error, error_code::bad_request);
  EXPECT_EQ(send("kai", gift("mira", "jun", {{"gold", 1}})).error, error_code::bad_request);
}

TEST_F(Transfer, OpposingGiftsAllFinishAndConserveTheTotal) {
  give("a", {{"gold", 100}});
  give("b", {{"gold", 100}});
  std::vector<request> there;
  std::vector<request> back;
  for (int round = 0; round < 50; ++round) {
    there.push_back(make("a", gift("a", "b", {{"gold", 2}})));
    back.push_back(make("b", gift("b", "a", {{"gold", 1}})));
  }
  auto other_thread = std::async(std::launch::async, [&] { return send_all(there); });
  EXPECT_EQ(count(send_all(back), error_code::none), 50);
  EXPECT_EQ(count(other_thread.get(), error_code::none), 50);
  EXPECT_EQ(holdings("a").at("gold"), 50);
  EXPECT_EQ(holdings("b").at("gold"), 150);
}

TEST_F(Transfer, TakesItsPlaceInTheOrderOfEachParty) {
  const auto results =
      send_all({make("jun", grant{{{"gold", 5}}}), make("mira", gift("jun", "mira", {{"gold", 5}})),
                make("jun", spend{{{"gold", 1}}}), make("mira", spend{{{"gold", 5}}})});
  EXPECT_EQ(count(results, error_code::none), 3);
  EXPECT_EQ(results[2].error, error_code::insufficient);
}

}  // namespace
}  // namespace bursar::test
