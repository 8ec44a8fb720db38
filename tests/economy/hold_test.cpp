#include <gmock/gmock.h>

#include "tests/economy/hold_fixture.hpp"

namespace bursar::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST_F(Hold, WhatIsOnHoldIsAbsentUntilItIsReleased) {
  const auto blade = forge("mira", "+7");
  const auto held = send("mira", hold{gold(70), {{blade.id}}});
  EXPECT_EQ(held.changes, (amounts{{"blade", -1}, {"gold", -70}}));
  EXPECT_EQ(held.items.at(0).change, -1);
  EXPECT_EQ(std::pair(holdings("mira"), on_hold("mira")),
            std::pair(gold(30), amounts{{"blade", 1}, {"gold", 70}}));
  EXPECT_THAT(items_of("mira"), IsEmpty());
  EXPECT_EQ(send("", lookup{.item = blade.id}).owner, "mira");
  EXPECT_EQ(send("mira", spend{gold(31)}).error, error_code::insufficient);
  EXPECT_EQ(send("mira", hold{{}, {{blade.id}}}).error, error_code::item_not_held);
  EXPECT_EQ(send(forced("mira", edit{.item = blade.id, .data = "+8"})).error, error_code::item_not_held);
  EXPECT_EQ(send("mira", refund{held.transaction}).error, error_code::not_refundable);

  const auto asked = make("mira", release{held.transaction});
  const auto released = send(asked);
  EXPECT_THAT(released.items, ElementsAre(blade));
  EXPECT_EQ(outcome_of(send(asked)), outcome_of(released));
  EXPECT_EQ(std::pair(holdings("mira"), on_hold("mira")),
            std::pair(amounts{{"blade", 1}, {"gold", 100}}, amounts{}));
  EXPECT_EQ(send("", lookup{.item = blade.id}).trail.size(), 3U);
}

TEST_F(Hold, ACaptureGivesAPartAndReturnsTheRest) {
  const auto blade = forge("mira", "+7");
  const auto id = open({gold(70), {{blade.id}}});
  const auto too_much = send("mira", capture{id, "jun", gold(71)});
  EXPECT_EQ(too_much.details,
            (refusal_details{.account = "mira", .asset = "gold", .needed = 71, .held = 70}));
  const auto captured = send("mira", capture{id, "jun", gold(60)});
  EXPECT_EQ(std::pair(captured.changes, captured.items.at(0).change), std::pair(gold(10), std::optional{0L}));
  EXPECT_EQ(std::pair(holdings("mira"), on_hold("mira")), std::pair(gold(40), amounts{}));
  const auto received = send("jun", history{}).transactions.at(0).result;
  EXPECT_EQ(std::pair(received.transaction, received.changes),
            std::pair(captured.transaction, amounts{{"blade", 1}, {"gold", 60}}));
  EXPECT_THAT(received.items, ElementsAre(blade));
}

TEST_F(Hold, ACaptureForNobodySpends) {
  give("mira", {{"gems_free", 3}, {"gems_paid", 9}});
  const auto blade = forge("mira", "", true);
  const auto id = open({{{"gems", 8}}, {{blade.id}}});
  EXPECT_EQ(send("mira", holds{}).holds.at(0).assets, (amounts{{"gems_free", 3}, {"gems_paid", 5}}));
  EXPECT_EQ(send("mira", capture{.of = id, .assets = {{"gems", 4}}, .spend = true}).changes,
            (amounts{{"gems_paid", 4}}));
  EXPECT_EQ(send("", lookup{.item = blade.id}).owner, std::nullopt);
  EXPECT_EQ(send("mira", capture{.of = open({gold(5)}), .assets = amounts{}, .spend = true}).changes,
            gold(5));
}

TEST_F(Hold, EmptyBracesCaptureNoneAsInJson) {
  const auto returned_by = [&](capture op) {
    op.of = open({gold(5)});
    op.spend = true;
    return send("mira", op).changes;
  };
  EXPECT_EQ(returned_by({.assets = {}}), gold(5));
  EXPECT_EQ(returned_by({.assets = {{"gold", 2}}}), gold(3));
  EXPECT_EQ(returned_by({}), amounts{});
}

TEST_F(Hold, ItEndsOnce) {
  const auto id = open({gold(70)});
  const auto replies = send_all(
      {make("mira", capture{id, "jun"}), make("mira", release{id}), make("mira", capture{id, "sol"})});
  EXPECT_EQ(count(replies, error_code::hold_closed), 2);
  EXPECT_EQ(replies[2].details.transaction, replies[0].transaction);
  const request twice{.op = release{open({gold(30)})}};
  EXPECT_EQ(send("mira", batch{{twice, twice}}).details, (refusal_details{.account = "mira", .step = 1}));

  send("mira", freeze{});
  auto outdated = make("mira", batch{{{.op = capture{.of = id, .spend = true}}}});
  outdated.expected_version = 0;
  EXPECT_EQ(send(outdated).error, error_code::hold_closed);
}

TEST_F(Hold, WhatCanNeverWorkIsInvalid) {
  const auto id = open({.assets = gold(1), .to = "jun"});
  for (const auto& [op, named] : std::vector<std::pair<operation, std::string>>{
           {capture{id, "sol"}, "is for account \"jun\""},
           {capture{.of = id, .spend = true}, "is for account \"jun\""},
           {capture{id, "jun", amounts{{"blade", 1}}}, "by count"},
           {release{give("mira", gold(1)).transaction}, "\"mira\" made no hold"},
           {release{}, "of is missing"},
           {hold{}, "assets is empty"},
           {hold{{{"blade", 1}}}, "by count"},
           {hold{.assets = gold(1), .to = "mira"}, "another account"},
           {hold{.assets = gold(1), .lasts = 0s}, "1s to 3650d"},
           {hold{.assets = gold(1), .until = now}, "until has passed"},
           {hold{.assets = gold(1), .until = timestamp{}}, "until has passed"},
           {hold{.assets = gold(1), .lasts = 1s, .until = now.load() + 1s}, "not both"}}) {
    const auto reply = send("mira", op);
    EXPECT_EQ(reply.status, status::invalid) << named;
    EXPECT_THAT(reply.message, HasSubstr(named));
  }
  EXPECT_EQ(send("jun", release{id}).error, error_code::unknown_transaction);
  EXPECT_EQ(send({.account = "mira", .op = release{id}}).error, error_code::bad_request);
}

TEST_F(Hold, FreezesAndTradableApplyUnlessItIsForced) {
  give("mira", {{"gems_free", 5}});
  const item_ref bound{forge("mira", "", true).id};
  EXPECT_EQ(send("mira", hold{.assets = {{"gems", 5}}, .to = "jun"}).error, error_code::not_tradable);
  EXPECT_EQ(send("mira", hold{.items = {bound}, .to = "jun"}).error, error_code::not_tradable);
  const auto mixed = open({{{"gems", 5}, {"gold", 5}}});
  EXPECT_EQ(send("mira", capture{mixed, "jun"}).error, error_code::not_tradable);
  EXPECT_TRUE(send("mira", capture{mixed, "jun", gold(5)}).ok());
  EXPECT_EQ(send("mira", capture{open({{}, {bound}}), "jun"}).error, error_code::not_tradable);

  send("jun", freeze{});
  const auto id = open({.assets = gold(5), .to = "jun"});
  EXPECT_EQ(send("mira", capture{id, "jun"}).details, (refusal_details{.account = "jun"}));
  send("mira", freeze{});
  EXPECT_EQ(send("mira", hold{gold(5)}).error, error_code::frozen);
  EXPECT_EQ(send("mira", capture{id, "jun"}).details, (refusal_details{.account = "mira"}));
  EXPECT_TRUE(send(forced("mira", capture{id, "jun"})).ok());
}

TEST_F(Hold, ATopBidderWhoIsFrozenOrAtTheCapIsOutbidAndGetsTheBidBack) {
  const auto outbid = [&](const std::string& bid, const std::string& top, const std::string& next) {
    give(next, gold(90));
    return send("auction",
                batch{{{.account = next, .op = hold{gold(90)}}, {.account = top, .op = release{bid}}}});
  };
  const auto first = open({gold(80)});
  send("mira", freeze{});
  const auto second = outbid(first, "mira", "jun");
  EXPECT_EQ(holdings("mira"), gold(100));

  give("jun", gold(50));
  economy->publish_catalog(plain_catalog_with("[assets.gold]", "[assets.gold]\nmax = 100"));
  EXPECT_TRUE(outbid(second.steps.at(0).transaction, "jun", "sol").ok());
  EXPECT_EQ(holdings("jun"), gold(140));
}

TEST_F(Hold, ItCountsForTheCap) {
  give("mira", {{"sword", 1}, {"ticket", 8}});
  give("jun", {{"sword", 1}});
  const auto id = open({{{"sword", 1}, {"ticket", 8}}});
  EXPECT_EQ(send("mira", grant{{{"sword", 1}}}).details,
            (refusal_details{.account = "mira", .asset = "sword", .held = 1, .max = 1}));
  EXPECT_EQ(give("mira", {{"ticket", 5}}).discarded, (amounts{{"ticket", 3}}));
  EXPECT_EQ(send("mira", capture{id, "jun", amounts{{"sword", 1}}}).error, error_code::cap_exceeded);

  give("bank", gold(max_amount));
  open({gold(max_amount)}, "bank");
  EXPECT_EQ(send(forced("bank", grant{gold(1)})).error, error_code::cap_exceeded);
}

TEST_F(Hold, CashOnDeliveryIsBothOrNeither) {
  const auto blade = forge("jun");
  const auto parcel = open({.items = {{blade.id}}, .to = "mira"}, "jun");
  const auto collect = [&](amount price) {
    return send("mira", batch{{{.account = "jun", .op = capture{parcel, "mira"}},
                               {.op = transfer{{{"mira", "jun", gold(price)}}}}}});
  };
  EXPECT_EQ(collect(101).error, error_code::insufficient);
  EXPECT_EQ(std::pair(holdings("mira"), inbox_of("mira")), std::pair(gold(100), std::vector{parcel}));
  EXPECT_EQ(collect(100).changes, (amounts{{"blade", 1}, {"gold", -100}}));
  EXPECT_EQ(collect(100).error, error_code::hold_closed);
  EXPECT_EQ(std::pair(holdings("jun"), on_hold("jun")), std::pair(gold(100), amounts{}));
}

TEST_F(Hold, AnInboxHasWhatTheAccountMadeAndWhatNamesIt) {
  give("jun", gold(9));
  auto blade = forge("mira");
  auto asked = make("mira", hold{gold(5), {{blade.id}}, 1h, {}, "jun"});
  asked.reason = "for you";
  asked.metadata = {{"subject", "hello"}};
  const auto mail = send(asked).transaction;
  const auto own = open({gold(1)}, "jun");
  const auto other = open({.assets = gold(1), .to = "sol"});
  const auto later = open({.assets = gold(1), .to = "jun"});
  blade.change.reset();
  EXPECT_EQ(send("jun", holds{}).holds.at(0),
            (open_hold{mail, "mira", "jun", gold(5), {blade}, now.load() + 1h, "for you", asked.metadata}));
  EXPECT_THAT(inbox_of("jun", {.limit = 1}), ElementsAre(mail, own, later));
  EXPECT_THAT(inbox_of("mira", {.limit = 2}), ElementsAre(mail, other, later));
  EXPECT_THAT(ops_of("sol"), IsEmpty());
  send("mira", release{later});
  wait(1h);
  EXPECT_THAT(inbox_of("jun"), ElementsAre(own));
}

TEST_F(Hold, APageOfLargeItemsEndsEarlyAndTheNextGoesOn) {
  // The bound is the same on every store, and this is 40 MB to write.
  reopen([](settings& chosen) { chosen.database = "memory:"; });
  std::vector<hold> parcels(34);
  for (auto& parcel : parcels) {
    while (parcel.items.size() < 64) {
      for (const auto& made : send("mira", grant{.new_items = {8, {"blade", std::string(4096, 'x')}}}).items)
        parcel.items.push_back({made.id});
    }
  }
  for (const auto& parcel : parcels) open(parcel);
  EXPECT_EQ(std::pair(send("mira", holds{}).holds.size(), inbox_of("mira").size()), std::pair(32UL, 34UL));
  const auto newest = send("mira", history{});
  EXPECT_EQ(newest.transactions.size(), 32U);
  EXPECT_EQ(send("mira", history{.before = newest.next}).transactions.at(0).result.version,
            newest.transactions.back().result.version - 1);

  auto id = inbox_of("mira").front();
  for (int turn = 0; turn < 16; ++turn) {
    send("mira", release{id});
    id = open(parcels.front());
  }
  lookup trail{.item = parcels.front().items.front().id};
  const auto first = send("", trail);
  trail.after = first.next;
  EXPECT_EQ(std::pair(first.trail.size(), send("", trail).trail.size()), std::pair(32UL, 2UL));
}

TEST_F(Hold, AnInboxShowsWhatWasSentJustBeforeIt) {
  std::vector<request> requests;
  for (int count = 0; count < 10; ++count) {
    requests.push_back(make("mira", hold{.assets = gold(1), .to = "jun"}));
    requests.push_back(make(count % 2 == 0 ? "jun" : "mira", holds{}));
  }
  const auto replies = send_all(requests);
  for (std::size_t count = 1; count <= 10; ++count) EXPECT_EQ(replies[2 * count - 1].holds.size(), count);
}

TEST_F(Hold, ACaptureDestroysOnlyWhenItSaysSo) {
  const auto held = open(hold{gold(60)});
  EXPECT_EQ(send("mira", capture{held}).status, status::invalid);
  EXPECT_EQ(send("mira", capture{.of = held, .to = "jun", .spend = true}).status, status::invalid);
  EXPECT_EQ(on_hold("mira"), gold(60));
  EXPECT_TRUE(send("mira", capture{.of = held, .spend = true}).ok());
  EXPECT_EQ(on_hold("mira"), amounts{});
  EXPECT_EQ(holdings("mira"), gold(40));
}

}  // namespace
}  // namespace bursar::test
