#include <gmock/gmock.h>

#include "tests/economy/money_fixture.hpp"

namespace bursar::test {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view store_products = R"(
[assets.loan]
lasts = "7d"
[rewards.order]
grants = {}
exclusive = true
[rewards.void_receipt]
grants = {}
exclusive = true
[rewards.bundle]
grants = { gems_paid = 100, gold = 15, blade = 1 }
exclusive = true
[rewards.loans]
grants = { loan = 10 }
exclusive = true
[rewards.listed]
grants = { gems_paid = 100 }
exclusive = true
list_price = { USD = 999, JPY = 1600 }
[rewards.no_ads]
grants = { founder_cape = 1 }
exclusive = true
list_price = { USD = 299 }
)";

class Chargeback : public Money {
 protected:
  Chargeback() { open(paid_catalog(store_products)); }

  static chargeback notice(int hour, std::optional<amount> money = {}, std::optional<amount> quantity = {},
                           std::string source = "r") {
    return {std::move(source), at("2026-12-25T00:00:00Z") + std::chrono::hours{hour}, money, quantity};
  }

  result tell(const chargeback& said) {
    auto reply = send("", said);
    EXPECT_TRUE(reply.ok()) << reply.message;
    return reply;
  }

  /// Its paid gems, less those that it owes.
  amount worth(const std::string& account = "mira") {
    auto read = send(account, balance{});
    return read.balances["gems_paid"] - read.debts["gems_paid"];
  }

  result story(const std::string& source = "r") {
    return send("", lookup{.source = source, .receipt = true});
  }

  static payment yen(amount money) { return {"JPY", money, "apple"}; }

  request cart(const std::string& account) {
    return make(account, batch{{{.op = reward{"order", "r"}},
                                {.op = grant{.assets = gems(100), .payment = yen(1000)}},
                                {.op = grant{.assets = gems(300), .payment = yen(3000)}},
                                {.account = "jun", .op = grant{{{"gold", 40}}}}}});
  }
};

TEST_F(Chargeback, AShareOfTheMoneyTakesThatShareOfTheGoods) {
  const auto paid = claim("mira", "r");
  send("mira", spend{gems(60)});
  const auto taken = tell(notice(1, 400));
  EXPECT_EQ(std::tie(taken.account, taken.changes), std::tuple("mira", gems(-40)));
  EXPECT_EQ(debts("mira"), amounts{});
  EXPECT_EQ(claim("mira", "r").refunded_by, std::vector{taken.transaction});
  EXPECT_EQ(send("mira", history{}).transactions.at(0).result.transaction, taken.transaction);

  const auto rest = tell(notice(2));
  EXPECT_EQ(std::tie(rest.changes, rest.shortfall, rest.owed), std::tuple(amounts{}, gems(60), gems(60)));
  EXPECT_EQ(send("mira", refund{paid.transaction}).error, error_code::already_refunded);
}

TEST_F(Chargeback, OnePackByPushAndByPollGoesOnce) {
  claim("mira", "r", 3);
  const auto first = tell(notice(1, {}, 1));
  const auto again = tell(notice(1, {}, 1));
  EXPECT_TRUE(again.replayed);
  EXPECT_EQ(outcome_of(again), outcome_of(first));
  for (const auto& repeat : {notice(5, {}, 1), notice(6, 1000), notice(3, {}, 2), notice(6, {}, 3)}) {
    const auto reply = tell(repeat);
    EXPECT_EQ(std::tie(reply.account, reply.changes, reply.version),
              std::tuple("mira", amounts{}, first.version));
  }
  EXPECT_EQ(worth(), 200);
  EXPECT_EQ(send("mira", history{.include_refused = true}).transactions.size(), 2U);
}

TEST_F(Chargeback, EveryOrderOfTheNoticesAndTheClaimEndsTheSame) {
  int run = 0;
  for (const auto& [last, left] : {std::pair<std::optional<amount>, amount>{{}, 0}, {400, 60}, {0, 100}}) {
    for (std::array order{0, 1, 2, 3};;) {
      const auto name = "r" + std::to_string(++run);
      const std::array notices{notice(1, {}, {}, name), notice(2, 0, {}, name), notice(3, last, {}, name)};
      for (const auto next : order) {
        for (int repeat = 0; repeat < 2; ++repeat)
          next == 3 ? claim(name, name) : tell(notices.at(static_cast<std::size_t>(next)));
      }
      // A store keeps sending a receipt until it is fulfilled.
      claim(name, name);
      EXPECT_EQ(worth(name), left) << testing::PrintToString(order);
      if (!std::ranges::next_permutation(order).found) break;
    }
  }
}

TEST_F(Chargeback, AReversalEndsTheDebtAndReturnsTheRest) {
  const auto paid = claim("mira", "r");
  send("mira", spend{gems(60)});
  tell(notice(1));
  const auto back = tell(notice(2, 0));
  EXPECT_EQ(std::tie(back.changes, back.repaid), std::tuple(gems(40), gems(60)));
  EXPECT_EQ(debts("mira"), amounts{});
  EXPECT_EQ(claim("mira", "r").refunded_by, std::vector<std::string>{});
  EXPECT_EQ(send("mira", refund{.of = paid.transaction, .debt = true}).owed, gems(60));
}

TEST_F(Chargeback, ANoticeBeforeTheClaimBarsOrLowersIt) {
  const auto early = tell(notice(1));
  EXPECT_EQ(early.account, "");
  EXPECT_EQ(claim("mira", "r").error, error_code::charged_back);
  tell(notice(2, 1000));
  EXPECT_EQ(claim("mira", "r").error, error_code::charged_back);
  EXPECT_EQ(send(cart("jun")).ok(), true);

  tell(notice(1, 400, {}, "part"));
  EXPECT_EQ(send("mira", reward{"gem_pack", "part"}).error, error_code::bad_request);
  const auto rest = claim("mira", "part");
  EXPECT_EQ(std::tie(rest.changes, rest.balances), std::tuple(gems(60), gems(60)));
  EXPECT_EQ(rest.version, send("mira", balance{}).version);
  EXPECT_EQ(outcome_of(claim("mira", "part")), outcome_of(rest));
  EXPECT_EQ(tell(notice(1, 400, {}, "part")).account, "mira");
  EXPECT_EQ(tell(notice(2, 0, {}, "part")).changes, gems(40));
}

TEST_F(Chargeback, ItemsGoOnlyWithTheWholeReceiptAndComeBackAsTheyWere) {
  const auto blade = send("mira", reward{"bundle", "r", 1, yen(1000)}).items.at(0).id;
  send("mira", edit{.item = blade, .data = "sharp"});
  send("mira", hold{.items = {{blade}}});
  EXPECT_EQ(tell(notice(1, 999)).changes, (amounts{{"gems_paid", -99}, {"gold", -14}}));
  EXPECT_EQ(send("mira", holds{}).holds.size(), 1U);
  EXPECT_EQ(tell(notice(2)).changes, (amounts{{"blade", -1}, {"gems_paid", -1}, {"gold", -1}}));
  EXPECT_EQ(tell(notice(3, 500)).changes, (amounts{{"blade", 1}, {"gems_paid", 50}, {"gold", 8}}));
  const auto back = items_of("mira").at(0);
  EXPECT_EQ(std::tie(back.id, back.data), std::tuple(blade, "sharp"));
}

TEST_F(Chargeback, AnItemThatHasMovedOnIsMissingAndIsNotMadeAgain) {
  const auto blade = send("mira", reward{"bundle", "r", 1, yen(1000)}).items.at(0).id;
  send("mira", transfer{{{"mira", "jun", {}, {{blade}}}}});
  const auto taken = tell(notice(1));
  EXPECT_EQ(std::tie(taken.shortfall, taken.owed), std::tuple(amounts{{"blade", 1}}, amounts{}));
  EXPECT_EQ(tell(notice(2, 0)).changes, (amounts{{"gems_paid", 100}, {"gold", 15}}));
}

TEST_F(Chargeback, WhatLapsedUnusedIsNeverOwedAndWhatReturnsLastsAnew) {
  send("mira", reward{"loans", "r"});
  tell(notice(1));
  wait(24h * 30);
  tell(notice(2, 0));
  EXPECT_EQ(holdings("mira"), (amounts{{"loan", 10}}));
  wait(24h * 8);
  EXPECT_EQ(tell(notice(3)).owed, amounts{});

  send("jun", reward{"loans", "lapsed"});
  send("jun", spend{{{"loan", 3}}});
  wait(24h * 8);
  for (const int hour : {1, 3}) {
    EXPECT_EQ(tell(notice(hour, {}, {}, "lapsed")).owed, (amounts{{"loan", 3}}));
    tell(notice(hour + 1, 0, {}, "lapsed"));
    EXPECT_EQ(std::tuple(holdings("jun"), debts("jun")), std::tuple(amounts{}, amounts{}));
  }
}

TEST_F(Chargeback, ACartGoesAsAWholeInEveryAccount) {
  const auto paid = send(cart("mira"));
  const auto half = tell(notice(1, 2000));
  EXPECT_EQ(std::tie(half.account, half.changes), std::tuple("mira", gems(-200)));
  EXPECT_EQ(holdings("jun"), (amounts{{"gold", 20}}));
  tell(notice(2));
  EXPECT_FALSE(story().transactions.at(0).result.refunded_by.empty());
  EXPECT_EQ(send("mira", refund{paid.transaction}).error, error_code::already_refunded);
  tell(notice(3, 0));
  EXPECT_EQ(std::tuple(worth(), holdings("jun")), std::tuple(400, amounts{{"gold", 40}}));
  EXPECT_TRUE(send("mira", refund{.of = paid.transaction, .restore = true}).ok());
  EXPECT_TRUE(claim("ren", "r").ok());
}

TEST_F(Chargeback, ACartAfterItsNoticePaysTheRest) {
  tell(notice(1, 1000));
  const auto order = cart("mira");
  const auto paid = send(order);
  EXPECT_EQ(paid.changes, gems(300));
  EXPECT_EQ(outcome_of(send(order)), outcome_of(paid));
  EXPECT_EQ(holdings("jun"), (amounts{{"gold", 30}}));
}

TEST_F(Chargeback, TheRefundOfOneProductCountsTowardsItsCart) {
  const auto paid = send(cart("mira"));
  send("mira", refund{paid.steps.at(2).transaction});
  EXPECT_EQ(tell(notice(1, 3000)).changes, amounts{});
  EXPECT_EQ(story().receipt.value().money_refunded, 3000);
  EXPECT_EQ(tell(notice(2)).changes, gems(-100));
}

TEST_F(Chargeback, TwoReceiptsOfOneBatchGoSeparately) {
  send("mira", batch{{{.op = reward{"gem_pack", "r", 1, yen(1000)}},
                      {.op = grant{{{"gold", 5}}}},
                      {.op = reward{"gem_pack", "other", 2, yen(2000)}}}});
  EXPECT_EQ(tell(notice(1)).changes, (amounts{{"gems_paid", -100}, {"gold", -5}}));
  EXPECT_EQ(tell(notice(1, {}, 1, "other")).changes, gems(-100));
}

TEST_F(Chargeback, AProductWithItsOwnSourceStandsAsTheHigherOfItsNoticeAndItsOrders) {
  int run = 0;
  for (std::array order{0, 1, 2};;) {
    const auto name = "r" + std::to_string(++run);
    send(name, batch{{{.op = reward{"order", name}}, {.op = reward{"gem_pack", name + "/1", 1, yen(1000)}}}});
    const std::array notices{notice(1, {}, {}, name), notice(2, 0, {}, name),
                             notice(3, 400, {}, name + "/1")};
    for (const auto next : order) tell(notices.at(static_cast<std::size_t>(next)));
    EXPECT_EQ(worth(name), 60) << testing::PrintToString(order);
    tell(notice(4, {}, {}, name));
    tell(notice(5, 0, {}, name + "/1"));
    EXPECT_EQ(worth(name), 0);
    if (!std::ranges::next_permutation(order).found) break;
  }
}

TEST_F(Chargeback, ALaterNoticeCorrectsARefundWithDebtAndAnEarlierOneDoesNot) {
  charge_back(claim("mira", "r"));
  EXPECT_EQ(tell(notice(1, 500)).changes, amounts{});
  EXPECT_EQ(tell(notice(24, 400)).changes, gems(60));
}

TEST_F(Chargeback, ANoticeThatCantFitMakesItsClaimInvalidUntilALaterOneComes) {
  for (const auto& wrong : {notice(1, 400'000), notice(2, {}, 2)}) {
    tell(wrong);
    EXPECT_THAT(claim("mira", "r").message, testing::HasSubstr("send a later notice"));
  }
  tell(notice(3, 400));
  EXPECT_EQ(claim("mira", "r").changes, gems(60));
}

TEST_F(Chargeback, ItFollowsARestoreAndSoDoesWhatWasRefunded) {
  const auto first = claim("old", "r");
  tell(notice(1, 400));
  EXPECT_EQ(send("old", refund{.of = first.transaction, .restore = true}).changes, gems(-60));
  EXPECT_EQ(send("new", reward{"gem_pack", "r"}).changes, gems(60));
  EXPECT_EQ(tell(notice(2)).account, "new");
  EXPECT_EQ(std::tuple(worth("old"), worth("new")), std::tuple(0, 0));
  const auto told = story();
  EXPECT_EQ(std::tie(told.owner, told.trail.back().result.account), std::tuple("new", "old"));
}

TEST_F(Chargeback, ARefundTakesOnlyWhatChargebacksHaveLeft) {
  const auto paid = claim("mira", "r", 3);
  tell(notice(1, 1500));
  EXPECT_EQ(send("mira", refund{.of = paid.transaction, .quantity = 3}).details.left, 2);
  EXPECT_EQ(send("mira", refund{.of = paid.transaction, .quantity = 1}).changes, gems(-100));
  EXPECT_EQ(send("mira", refund{paid.transaction}).changes, gems(-50));
  EXPECT_EQ(story().receipt.value().money_refunded, 3000);
}

TEST_F(Chargeback, OnlyAReversalReturnsWhatARefundTook) {
  send("mira", refund{.of = claim("mira", "r", 3).transaction, .quantity = 2});
  EXPECT_EQ(tell(notice(1, {}, 1)).changes, amounts{});
  EXPECT_EQ(tell(notice(2)).changes, gems(-100));
  EXPECT_EQ(tell(notice(3, {}, 1)).changes, gems(100));
  EXPECT_EQ(tell(notice(4, 0)).changes, gems(200));
}

TEST_F(Chargeback, AReversalReturnsNothingThatAPartialRefundForgave) {
  const auto paid = claim("mira", "r");
  send("mira", spend{gems(60)});
  send("mira", refund{.of = paid.transaction, .partial = true});
  EXPECT_EQ(tell(notice(1, 0)).changes, gems(40));
}

TEST_F(Chargeback, WhatTheRecipeOfRelease11GaveAgainCountsAsReturned) {
  const auto paid = claim("mira", "r");
  charge_back(paid);
  send({"mira", "reversal:" + paid.transaction, grant{.assets = gems(100), .payment = yen(1000)}});
  EXPECT_EQ(tell(notice(1, 0)).changes, amounts{});
  EXPECT_EQ(tell(notice(2, 400)).changes, gems(-40));
  EXPECT_EQ(story().receipt.value().money_refunded, 400);
  EXPECT_EQ(tell(notice(3)).changes, gems(-60));
  EXPECT_EQ(tell(notice(4, 0)).changes, gems(100));
}

TEST_F(Chargeback, ASourceThatTheRecipeOfRelease11VoidedHasNoOwner) {
  send("notice:7", reward{"void_receipt", "r"});
  EXPECT_EQ(claim("mira", "r").error, error_code::source_taken);
  EXPECT_EQ(tell(notice(1)).account, "");
  EXPECT_EQ(claim("mira", "r").error, error_code::charged_back);
  tell(notice(2, 0));
  EXPECT_EQ(claim("mira", "r").changes, gems(100));
}

TEST_F(Chargeback, NeitherAFreezeNorACapStopsIt) {
  send("mira", reward{"no_ads", "r", 1, payment{"USD", 299, "apple"}});
  tell(notice(1));
  give("mira", {{"founder_cape", 1}});
  send("mira", freeze{true});
  EXPECT_EQ(tell(notice(2, 0)).balances, (amounts{{"founder_cape", 2}}));
}

TEST_F(Chargeback, ATotalThatCantBeRightIsInvalidAndLeavesNoTrace) {
  claim("mira", "r", 3);
  send("mira", reward{"gem_pack", "unpaid"});
  for (const auto& wrong :
       {notice(9, 3001), notice(9, {}, 4), notice(9, -1), notice(24 * 3700, 0), notice(9, 1, 1),
        notice(9, 1, {}, "unpaid"), chargeback{"r"}, notice(9, {}, {}, "")})
    EXPECT_EQ(send("", wrong).error, error_code::bad_request);
  EXPECT_EQ(send("mira", notice(9)).error, error_code::bad_request);
  EXPECT_EQ(send({.key = "k", .op = notice(9)}).error, error_code::bad_request);
  EXPECT_EQ(send("mira", batch{{{.op = notice(9)}}}).error, error_code::bad_request);
  EXPECT_EQ(tell(notice(1, {}, 1)).changes, gems(-100));
}

TEST_F(Chargeback, PollingTheSameTotalNeverFillsASource) {
  claim("mira", "r", 3);
  std::vector<request> polls;
  for (int hour = 1; hour <= 1100; ++hour) polls.push_back({.op = notice(hour, {}, 1)});
  EXPECT_EQ(count(send_all(polls), error_code::none), 1100);
  EXPECT_EQ(tell(notice(2000)).changes, gems(-200));
}

TEST_F(Chargeback, ItsStoryHasARefusedClaimOnce) {
  send("mira", freeze{true});
  for (int attempt = 0; attempt < 3; ++attempt) claim("mira", "r");
  const auto told = story();
  ASSERT_EQ(told.trail.size(), 1U);
  EXPECT_EQ(std::tuple(told.found(), told.owner, told.trail[0].result.error),
            std::tuple(false, std::nullopt, error_code::frozen));
  EXPECT_EQ(story("unheard of").receipt, std::nullopt);
  send("mira", unfreeze{});
  EXPECT_EQ(claim("mira", "r").changes, gems(100));
}

TEST_F(Chargeback, AListPriceCatchesAPaymentInTheWrongUnit) {
  const auto pay = [&](const std::string& source, std::optional<payment> paid, amount quantity = 1) {
    return send("mira", reward{"listed", source, quantity, std::move(paid)}).error;
  };
  EXPECT_EQ(pay("a", yen(1'600'000)), error_code::bad_request);
  EXPECT_EQ(pay("a", yen(8001)), error_code::bad_request);
  EXPECT_EQ(pay("a", {}), error_code::bad_request);
  EXPECT_EQ(pay("a", yen(8000)), error_code::none);
  EXPECT_EQ(pay("b", yen(16'000), 2), error_code::none);
  EXPECT_EQ(pay("c", payment{"KRW", 14'000, "apple"}), error_code::none);
  EXPECT_EQ(send("mira", shop{}).rewards.at("listed").list_price, (amounts{{"JPY", 1600}, {"USD", 999}}));
  for (const auto& [lines, fault] : {std::pair{"list_price = { USD = 999 }", "needs exclusive = true"},
                                     {"exclusive = true\nlist_price = { USD = 9.99 }", "smallest unit"}}) {
    EXPECT_THAT(fault_in_catalog(paid_catalog("[rewards.x]\ngrants = {}\n") + lines),
                testing::HasSubstr(fault));
  }
}

}  // namespace
}  // namespace bursar::test
