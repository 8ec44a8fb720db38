#include "tests/support/game.hpp"

namespace bursar::test {
namespace {

using Wallet = Game;

TEST_F(Wallet, AnUnknownAccountIsEmptyAtVersionZero) {
  const auto reply = send("nobody", balance{});
  EXPECT_TRUE(reply.ok());
  EXPECT_EQ(reply.version, 0);
  EXPECT_EQ(reply.balances, amounts{});
}

TEST_F(Wallet, TwoPurchasesAtOnceCantBothBeAfforded) {
  give("mira", {{"gold", 1000}});
  const auto results = send_all({make("mira", purchase{"sword"}), make("mira", purchase{"sword"})});
  EXPECT_EQ(results[0].changes, (amounts{{"gold", -700}, {"sword", 1}}));
  EXPECT_EQ(results[1].error, error_code::insufficient);
  EXPECT_EQ(results[1].details,
            (refusal_details{.account = "mira", .asset = "gold", .needed = 700, .held = 300}));
  EXPECT_EQ(holdings("mira"), (amounts{{"gold", 300}, {"sword", 1}}));
}

TEST_F(Wallet, TheLedgerRunsThroughEachBalance) {
  send_all({make("mira", grant{{{"gold", 10'000}}}), make("mira", spend{{{"gold", 3000}}}),
            make("mira", grant{{{"gold", 2000}}}), make("mira", spend{{{"gold", 4000}}})});
  std::vector<amount> newest_first;
  for (const auto& each : send("mira", history{}).transactions)
    newest_first.push_back(each.result.balances.at("gold"));
  EXPECT_EQ(newest_first, (std::vector<amount>{5000, 9000, 7000, 10'000}));
}

TEST_F(Wallet, AHundredThreadsGrantAHundred) {
  std::vector<std::future<result>> threads;
  threads.reserve(100);
  for (int count = 0; count < 100; ++count) {
    threads.push_back(std::async(std::launch::async,
                                 [this, asked = make("mira", grant{{{"gold", 1}}})] { return send(asked); }));
  }
  for (auto& thread : threads) EXPECT_TRUE(thread.get().ok());
  EXPECT_EQ(holdings("mira"), (amounts{{"gold", 100}}));
}

TEST_F(Wallet, ASpendIsAllOrNone) {
  give("mira", {{"gold", 5}, {"potion", 1}});
  EXPECT_EQ(send("mira", spend{{{"gold", 5}, {"potion", 2}}}).error, error_code::insufficient);
  EXPECT_EQ(holdings("mira"), (amounts{{"gold", 5}, {"potion", 1}}));
}

TEST_F(Wallet, APoolDrawsInOrderAfterAnyNamedAsset) {
  give("mira", {{"gems_free", 10}, {"gems_paid", 10}});
  EXPECT_EQ(send("mira", spend{{{"gems", 8}, {"gems_free", 4}}}).changes,
            (amounts{{"gems_free", -10}, {"gems_paid", -2}}));
  EXPECT_EQ(send("mira", grant{{{"gems", 1}}}).error, error_code::unknown_asset);
}

TEST_F(Wallet, AGrantPastACapIsRefusedOrDiscarded) {
  EXPECT_EQ(send("mira", grant{{{"gold", 1}, {"sword", 2}}}).error, error_code::cap_exceeded);
  EXPECT_EQ(give("mira", {{"ticket", 13}}).discarded, (amounts{{"ticket", 3}}));
  give("mira", {{"gold", max_amount}});
  EXPECT_EQ(send("mira", grant{{{"gold", 1}}}).error, error_code::cap_exceeded);
  EXPECT_EQ(holdings("mira"), (amounts{{"gold", max_amount}, {"ticket", 10}}));
}

TEST_F(Wallet, AmountsOutOfRangeAreInvalid) {
  give("mira", {{"gold", 100}});
  for (const auto wrong : {amount{-1}, amount{0}, max_amount + 1, std::numeric_limits<amount>::min()}) {
    EXPECT_EQ(send("mira", grant{{{"gold", wrong}}}).error, error_code::bad_request);
    EXPECT_EQ(send("mira", spend{{{"gold", wrong}}}).error, error_code::bad_request);
    EXPECT_EQ(buy("mira", "potion", wrong).error, error_code::bad_request);
  }
  economy->publish_catalog(plain_catalog_with("gold = 25", "gold = 4"));
  EXPECT_EQ(buy("mira", "potion", amount{1} << 62).error, error_code::bad_request);
  EXPECT_EQ(buy("mira", "potion", max_amount / 4 + 1).error, error_code::bad_request);
  EXPECT_EQ(send("mira", balance{}).version, 1);
}

TEST_F(Wallet, MalformedIdsAreInvalid) {
  for (const auto& id :
       std::vector<std::string>{"", " a", "a ", "a\nb", "a\x7f", "\xff", std::string(65, 'a')}) {
    EXPECT_EQ(send(id, grant{{{"gold", 1}}}).error, error_code::bad_request) << id;
  }
}

TEST_F(Wallet, IdsComeBackByteForByte) {
  for (const auto& id : std::vector<std::string>{"Mira", "mira", "míra", "o'neil\"; --", "back\\slash",
                                                 "미라", "🗡️", std::string(64, 'a')}) {
    const request asked{
        .account = id, .key = id, .op = grant{{{"gold", 1}}}, .reason = id, .metadata = {{id, id}}};
    EXPECT_EQ(send(asked).version, 1) << id;
    EXPECT_EQ(send(id, history{}).transactions.at(0).request, asked);
  }
}

TEST_F(Wallet, ExpectedVersionGuardsAWrite) {
  give("mira", {{"gold", 5}});
  EXPECT_EQ(send({.account = "mira", .key = "a", .op = spend{{{"gold", 1}}}, .expected_version = 0}).error,
            error_code::version_changed);
  EXPECT_EQ(send({.account = "mira", .key = "b", .op = spend{{{"gold", 1}}}, .expected_version = 1}).version,
            2);
}

TEST_F(Wallet, HistoryPagesToTheEnd) {
  for (int count = 0; count < 5; ++count) {
    give("mira", {{"gold", 1}});
    buy("mira", "sword");
  }
  std::vector<std::int64_t> versions;
  for (history page{.limit = 2};;) {
    const auto reply = send("mira", page);
    for (const auto& each : reply.transactions) versions.push_back(each.result.version);
    if (!reply.next) break;
    page.before = reply.next;
  }
  EXPECT_EQ(versions, (std::vector<std::int64_t>{5, 4, 3, 2, 1}));
  EXPECT_EQ(send("mira", history{.include_refused = true}).transactions.size(), 10U);
}

TEST_F(Wallet, AReadSeesTheWritesSubmittedBeforeItAndNoOthers) {
  const auto first = make("mira", grant{{{"gold", 1}}});
  const auto results = send_all({first,
                                 make("mira", balance{}),
                                 {.account = "mira", .key = first.key, .op = lookup{}},
                                 make("mira", history{}),
                                 make("mira", grant{{{"gold", 1}}})});
  EXPECT_EQ(results[1].balances, (amounts{{"gold", 1}}));
  EXPECT_EQ(outcome_of(results[2].transactions.at(0).result), outcome_of(results[0]));
  EXPECT_EQ(results[3].transactions.size(), 1U);
}

using Idempotency = Game;

TEST_F(Idempotency, OnePurchaseSentThreeTimesIsChargedOnce) {
  give("mira", {{"gold", 100}});
  const auto order = make("mira", purchase{"potion"});
  auto results = send_all({order, order});
  results.push_back(send(order));
  for (const auto& reply : results) EXPECT_EQ(outcome_of(reply), outcome_of(results[0]));
  EXPECT_EQ(std::ranges::count(results, true, &result::replayed), 2);
  EXPECT_EQ(holdings("mira"), (amounts{{"gold", 75}, {"potion", 1}}));
}

TEST_F(Idempotency, AKeyForAnotherRequestConflicts) {
  give("mira", {{"gold", 1000}});
  auto order = make("mira", purchase{"potion"});
  send(order);
  order.reason = "free text makes no difference";
  EXPECT_TRUE(send(order).replayed);
  order.op = purchase{"sword"};
  EXPECT_EQ(send(order).error, error_code::key_reused);
  EXPECT_EQ(holdings("mira"), (amounts{{"gold", 975}, {"potion", 1}}));
}

TEST_F(Idempotency, AReplayNeedsNoCacheWalletOrOffer) {
  reopen([](settings& chosen) { chosen.recent_keys = 0; });
  give("mira", {{"gold", 700}});
  const auto order = make("mira", purchase{"sword"});
  const auto first = send(order);
  EXPECT_EQ(outcome_of(send(order)), outcome_of(first));
  economy->publish_catalog(plain_catalog_with("[offers.sword]", "[offers.blade]"));
  EXPECT_EQ(outcome_of(send(order)), outcome_of(first));
  EXPECT_EQ(buy("mira", "sword").error, error_code::unknown_offer);
}

TEST_F(Idempotency, ARefusalIsFinalForItsKey) {
  reopen([](settings& chosen) { chosen.recent_keys = 0; });
  const auto order = make("mira", purchase{"sword"});
  const auto first = send(order);
  give("mira", {{"gold", 700}});
  EXPECT_EQ(first.error, error_code::insufficient);
  EXPECT_EQ(outcome_of(send(order)), outcome_of(first));
}

TEST_F(Idempotency, AnInvalidRequestLeavesItsKeyFree) {
  EXPECT_EQ(send({.account = "mira", .key = "k", .op = grant{{{"silver", 1}}}}).error,
            error_code::unknown_asset);
  EXPECT_TRUE(send({.account = "mira", .key = "k", .op = grant{{{"gold", 1}}}}).ok());
}

TEST_F(Idempotency, KeysDifferByCaseAccentAndAccount) {
  for (const auto* key : {"a", "A", "á"}) {
    for (const auto* account : {"mira", "jun"})
      send({.account = account, .key = key, .op = grant{{{"gold", 1}}}});
  }
  EXPECT_EQ(holdings("mira"), (amounts{{"gold", 3}}));
  EXPECT_EQ(holdings("jun"), (amounts{{"gold", 3}}));
}

using Dates = Game;

TEST_F(Dates, ASlowClockDatesNothingBeforeAnAccountsEarlierTransactions) {
  const auto first = give("ann", {{"gold", 10}});
  wait(-std::chrono::seconds{2});
  EXPECT_EQ(send("ann", spend{{{"gold", 1}}}).time, first.time);
  EXPECT_EQ(send("bo", transfer{{{"ann", "bo", {{"gold", 1}}}}}).time, first.time);
  for (const auto& each : send("ann", history{}).transactions) EXPECT_EQ(each.result.time, first.time);
}

TEST_F(Dates, TheRulesGoByTheDateThatATransactionGets) {
  open("assets = { gold = { tradable = true }, coupon = { lasts = '2s' } }");
  give("bo", {{"coupon", 1}});
  wait(std::chrono::seconds{3});
  const auto ahead = give("ann", {{"gold", 10}});
  wait(-std::chrono::seconds{3});
  const auto paid = send("bo", transfer{{{"ann", "bo", {{"gold", 1}}}}});
  EXPECT_EQ(paid.time, ahead.time);
  EXPECT_EQ(holdings("bo"), (amounts{{"gold", 1}}));
}

TEST_F(Dates, OneThatIsFarAheadStaysInItsAccount) {
  const auto start = now.load();
  wait(std::chrono::years{9});
  const auto ahead = give("ann", {{"gold", 10}});
  now = start;
  EXPECT_EQ(send("bo", transfer{{{"ann", "bo", {{"gold", 1}}}}}).time, start);
  EXPECT_EQ(send("ann", history{}).transactions.at(0).result.time, ahead.time);
}

}  // namespace
}  // namespace bursar::test
