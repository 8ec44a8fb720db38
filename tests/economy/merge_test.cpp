#include "tests/economy/moves_fixture.hpp"

namespace bursar::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

using Merge = Moves;

TEST_F(Merge, AGuestBringsItsCountsItsGoodsAndItsReceipts) {
  succeed("guest", purchase{"slow", 30});
  succeed("guest", purchase{"starter"});
  give("guest", {{"hero_a", 1}, {"pass", 1}});
  pay_for("guest", "r");
  succeed("main", purchase{"slow", 10});
  give("main", {{"hero_a", 1}, {"pass", 1}});
  const auto began = now.load();
  wait(24h);

  const auto merged = link();
  EXPECT_EQ(merged.converted, (amounts{{"hero_a", 1}}));
  EXPECT_EQ(merged.discarded, (amounts{{"stamina", 120}}));
  EXPECT_EQ(merged.sides.at(0).changes.at("shard"), 25);
  EXPECT_EQ(pity("main"), 30);
  EXPECT_EQ(buy("main", "starter").error, error_code::limit_reached);
  const auto read = send("main", balance{});
  EXPECT_EQ(read.balances, (amounts{{"dust", 40},
                                    {"gems_paid", 100},
                                    {"gold", 10},
                                    {"hero_a", 1},
                                    {"pass", 2},
                                    {"shard", 25},
                                    {"stamina", 120}}));
  EXPECT_EQ(read.expiring.at("pass").back().at, began + 59 * 24h);

  const auto taken = notify("r");
  EXPECT_EQ(std::tuple(taken.account, taken.changes), std::tuple("main", amounts{{"gems_paid", -100}}));
  EXPECT_EQ(owes("guest"), amounts{});
}

TEST_F(Merge, ALookupFindsTheGuestsPeriodicClaim) {
  const auto claimed = succeed("guest", reward{"tier_1"});
  link();
  EXPECT_EQ(send("main", lookup{.reward = "tier_1"}).transactions.at(0).result.transaction,
            claimed.transaction);
}

TEST_F(Merge, TheTotalsCountOnlyWhatDidNotFit) {
  give("guest", {{"gold", 50}, {"hero_a", 1}});
  give("main", {{"hero_a", 1}});
  const auto paid = pay_for("guest", "r");
  succeed("guest", spend{{{"gems_paid", 100}}});
  succeed("guest", refund{.of = paid.transaction, .debt = true});
  auto due = supply();
  link();
  due["hero_a"]["overflow"] = -1;
  due["shard"]["overflow"] = 25;
  due["stamina"]["overflow"] = -120;
  EXPECT_EQ(supply(), due);
  EXPECT_EQ(owes("main"), (amounts{{"gems_paid", 100}}));
}

TEST_F(Merge, TheAccountIsClosedButItsOldKeysReplay) {
  const auto gift = make("guest", grant{{{"gold", 5}}});
  send(gift);
  give("friend", {{"gold", 5}});
  const auto linking = make("guest", merge{"main"});
  const auto first = send(linking);
  EXPECT_EQ(outcome_of(send(linking)), outcome_of(first));
  EXPECT_TRUE(send(gift).replayed);
  wait(24h);
  const auto read = send("guest", balance{});
  EXPECT_EQ(std::tuple(read.closed, read.into, read.balances), std::tuple(true, "main", amounts{}));
  for (const auto& asked :
       {make("guest", grant{{{"gold", 1}}}), make("guest", reward{"daily_login"}),
        forced("guest", adjust{{{"gold", 1}}}), make("guest", refund{first.transaction}),
        make("friend", transfer{{{"friend", "guest", {{"gold", 1}}}}}),
        make("friend", hold{.assets = {{"gold", 1}}, .to = "guest"}), make("friend", merge{"guest"}),
        make("friend", batch{{{.account = "guest", .op = grant{{{"gold", 1}}}}}}),
        make("guest", batch{{{.account = "friend", .op = grant{{{"gold", 1}}}}}})}) {
    const auto reply = send(asked);
    EXPECT_EQ(std::tuple(reply.error, reply.details.account, reply.details.into),
              std::tuple(error_code::account_closed, "guest", "main"))
        << reply.op;
  }
  EXPECT_EQ(has("main", "gold"), 5);
}

TEST_F(Merge, AFreezeOrAHoldRefusesIt) {
  give("guest", {{"gold", 5}});
  for (const auto* frozen : {"guest", "main"}) {
    succeed(frozen, freeze{});
    EXPECT_EQ(send("guest", merge{"main"}).details.account, frozen);
    succeed(frozen, unfreeze{});
  }
  succeed("guest", hold{.assets = {{"gold", 5}}, .lasts = 1h});
  EXPECT_EQ(send("guest", merge{"main"}).error, error_code::has_holds);
  wait(1h);
  succeed("guest", freeze{});
  EXPECT_TRUE(send(forced("guest", merge{"main"})).ok());
  EXPECT_EQ(has("main", "gold"), 5);
  EXPECT_TRUE(send("main", balance{}).frozen);
}

TEST_F(Merge, PastAMaxAnAssetConvertsOrIsKept) {
  for (const auto* account : {"guest", "main"}) give(account, {{"sword", 1}, {"ticket", 10}, {"pet", 1}});
  const auto bound = forge("guest", "Dawn", true);
  succeed("guest", edit{bound.id, {}, "Dawn +1"});
  give("guest", {{"coupon", 2}});
  wait(1h);
  succeed("main", spend{{{"stamina", 100}}});
  succeed("guest", spend{{{"stamina", 70}}});
  link();
  const auto read = send("main", balance{});
  EXPECT_EQ(read.balances, (amounts{{"blade", 1},
                                    {"coupon", 2},
                                    {"dust", 7},
                                    {"pet", 1},
                                    {"stamina", 50},
                                    {"sword", 2},
                                    {"ticket", 20}}));
  EXPECT_EQ(read.expiring.at("coupon").at(0).at, now.load() + 167h);
  EXPECT_EQ(items_of("main", {"blade"}), (std::vector{item{bound.id, "blade", 2, "Dawn +1", true}}));
}

TEST_F(Merge, LimitsAddUpWithinTheirPeriods) {
  succeed("guest", purchase{"weekly", 3});
  wait(7 * 24h);
  succeed("guest", purchase{"weekly", 1});
  succeed("main", purchase{"weekly", 1});
  give("guest", {{"gems_free", 100}});
  succeed("guest", purchase{"refill"});
  wait(1h);
  link();
  EXPECT_EQ(buy("main", "weekly", 2).details.left, 1);
  EXPECT_EQ(buy("main", "refill").details.resets_at, now.load() + 2h);
  wait(7 * 24h);
  succeed("main", purchase{"weekly", 3});
  succeed("main", purchase{"refill"});
}

TEST_F(Merge, WhatEitherHasClaimedIsClaimed) {
  for (const auto& claim : {reward{"tier_1"}, reward{"daily_login"}, reward{"match_win", "m-1"}})
    succeed("guest", claim);
  const auto paid = pay_for("guest", "r");
  link();
  const auto before = holdings("main");
  for (const auto& claim : {reward{"tier_1"}, reward{"daily_login"}, reward{"match_win", "m-1"}})
    EXPECT_TRUE(succeed("main", claim).replayed);
  EXPECT_EQ(pay_for("main", "r").transaction, paid.transaction);
  EXPECT_EQ(send("other", reward{"gem_pack", "r"}).details.owner, "main");
  EXPECT_EQ(holdings("main"), before);
  wait(24h);
  EXPECT_FALSE(succeed("main", reward{"daily_login"}).replayed);
}

TEST_F(Merge, DebtsMeetTheOtherAccountsGoods) {
  pay_for("guest", "r");
  succeed("guest", spend{{{"gems_paid", 100}}});
  notify("r");
  pay_for("main", "own", 3000);
  succeed("main", spend{{{"gems_paid", 40}}});
  EXPECT_EQ(link().sides.at(0).repaid, (amounts{{"gems_paid", 60}}));
  EXPECT_EQ(owes("main"), (amounts{{"gems_paid", 40}}));
  notify("r", 0);
  EXPECT_EQ(std::tuple(owes("main"), has("main", "gems_paid")), std::tuple(amounts{}, 60));
}

TEST_F(Merge, AChainIsFollowedToItsEndAndToTheVeryLot) {
  pay_for("c", "cheap", 100);
  pay_for("b", "fair", 500);
  pay_for("a", "r", 1000, "bundle");
  notify("r", 300);
  link("a", "b");
  link("b", "c");
  EXPECT_EQ(send("a", balance{}).into, "c");
  EXPECT_EQ(send("a", grant{{{"gold", 1}}}).details.into, "c");
  EXPECT_EQ(send("", lookup{.source = "r", .receipt = true}).owner, "c");
  EXPECT_EQ(notify("r").changes, (amounts{{"blade", -1}, {"coupon", -7}, {"gems_paid", -70}}));
  EXPECT_TRUE(in_yen().closing() == (books::paid_total{200, 600}));
  notify("r", 0);
  EXPECT_TRUE(in_yen().closing() == (books::paid_total{300, 1600}));
  EXPECT_EQ(has("c", "blade"), 1);
}

TEST_F(Merge, UnitsThatLapsedAfterItAreNoDebt) {
  pay_for("guest", "r", 1000, "bundle");
  link();
  succeed("main", spend{{{"coupon", 4}}});
  wait(8 * 24h);
  notify("r");
  EXPECT_EQ(owes("main"), (amounts{{"coupon", 4}}));
}

TEST_F(Merge, ItsTransactionsAreRefundedInTheAccountThatStays) {
  give("guest", {{"gold", 1000}});
  const auto pack = succeed("guest", purchase{"starter"});
  const auto both = succeed("guest", batch{{{.op = purchase{"sword"}}, {.op = purchase{"potion", 2}}}});
  link();
  const auto undone = succeed("main", refund{.of = pack.transaction, .restore = true});
  EXPECT_EQ(send("main", refund{pack.transaction}).error, error_code::already_refunded);
  succeed("main", purchase{"starter"});
  succeed("main", refund{both.transaction});
  EXPECT_EQ(holdings("main"), (amounts{{"gold", 1010}, {"stamina", 120}}));
  for (const auto* account : {"guest", "main"}) {
    EXPECT_EQ(send(account, lookup{.transaction = pack.transaction}).transactions.at(0).result.refunded_by,
              std::vector{undone.transaction});
    EXPECT_TRUE(send(account, lookup{.transaction = undone.transaction}).found());
  }
  EXPECT_EQ(send("other", refund{both.transaction}).error, error_code::unknown_transaction);
}

TEST_F(Merge, ATradeIsUndoneBetweenTheAccountsThatStay) {
  give("victim", {{"gold", 100}});
  const auto scam = succeed("victim", transfer{{{"victim", "thief", {{"gold", 60}}}}});
  const auto gift = succeed("victim", transfer{{{"victim", "main", {{"gold", 10}}}}});
  link("thief", "another");
  link("victim", "main");
  EXPECT_TRUE(send(forced("main", refund{scam.transaction})).ok());
  EXPECT_EQ(std::tuple(has("main", "gold"), has("another", "gold")), std::tuple(100, 0));
  EXPECT_EQ(send(forced("another", refund{scam.transaction})).error, error_code::already_refunded);
  EXPECT_EQ(send(forced("main", refund{gift.transaction})).error, error_code::not_refundable);
}

TEST_F(Merge, MailForTheGuestGoesToTheAccountThatStays) {
  give("friend", {{"gold", 5}});
  const auto parcel = succeed("friend", hold{.assets = {{"gold", 5}}, .to = "guest"});
  link();
  EXPECT_THAT(send("friend", capture{parcel.transaction, "other"}).message,
              HasSubstr(R"(for account "main")"));
  succeed("friend", capture{parcel.transaction, "main"});
  EXPECT_EQ(has("main", "gold"), 5);
}

TEST_F(Merge, ADryRunShowsBothSidesAndClosesNothing) {
  give("guest", {{"gold", 5}});
  const auto seen = send({.account = "guest", .op = merge{"main"}, .dry_run = true});
  EXPECT_EQ(seen.sides.at(0).changes, (amounts{{"gold", 5}}));
  EXPECT_FALSE(send("guest", balance{}).closed);
}

TEST_F(Merge, ItStatesItsBounds) {
  give("guest", {{"blade", 1000}});
  const auto last = forge("guest");
  EXPECT_THAT(send("guest", merge{"main"}).message,
              HasSubstr("at most 1000 items, and this account has 1001"));
  succeed("guest", spend{{}, {{last.id}}});
  link();
  EXPECT_EQ(items_of("main").size(), 1000U);

  give("rich", {{"gold", max_amount}});
  give("main", {{"gold", 1}});
  EXPECT_EQ(send("rich", merge{"main"}).error, error_code::cap_exceeded);
  for (int number = 1; number < 256; ++number) link("guest-" + std::to_string(number));
  EXPECT_THAT(send("one more", merge{"main"}).message, HasSubstr("at most 256"));
  EXPECT_EQ(send("main", merge{"main"}).error, error_code::bad_request);
  EXPECT_THAT(send("a", batch{{{.op = merge{"b"}}}}).message, HasSubstr("can't be a step"));
}

}  // namespace
}  // namespace bursar::test
