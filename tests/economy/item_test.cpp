#include <set>

#include <gmock/gmock.h>

#include "tests/support/game.hpp"

namespace bursar::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

transfer hand_over(const std::string& from, const std::string& to, std::vector<item_ref> named) {
  return {{{from, to, {}, std::move(named)}}};
}

item changed_by(item subject, amount change) {
  subject.change = change;
  return subject;
}

using Item = Game;

TEST_F(Item, AGrantMakesItemsAndBalancesCountThem) {
  const auto asked = make("mira", grant{{{"blade", 2}, {"gold", 5}}, {{"blade", "+7", true}}});
  const auto reply = send(asked);
  EXPECT_EQ(reply.changes, (amounts{{"blade", 3}, {"gold", 5}}));
  ASSERT_EQ(reply.items.size(), 3U);
  EXPECT_EQ(reply.items[0], (item{reply.items[0].id, "blade", 1, "+7", true, 1}));
  EXPECT_EQ(reply.items[1], (item{reply.items[1].id, "blade", 1, "", false, 1}));
  EXPECT_EQ((std::set{reply.items[0].id, reply.items[1].id, reply.items[2].id}).size(), 3U);
  EXPECT_EQ(outcome_of(send(asked)), outcome_of(reply));
  EXPECT_EQ(changed_by(items_of("mira").at(0), 1), reply.items[0]);
  EXPECT_EQ(items_of("mira").size(), 3U);
}

TEST_F(Item, EveryWayToGainACountMakesBlankOnes) {
  economy->publish_catalog(plain_catalog() + R"(
    [offers.blade]
    price = {}
    grants = { blade = 2 }
    profitable = true
    [rewards.boss]
    grants = { blade = 1 })");
  EXPECT_EQ(buy("mira", "blade", 2).items.size(), 4U);
  EXPECT_EQ(send("mira", reward{"boss", "kill-1", 3}).items.size(), 3U);
  EXPECT_EQ(send("mira", adjust{{{"blade", 1}}}).items.size(), 1U);
  EXPECT_EQ(items_of("mira").size(), 8U);
  EXPECT_EQ(holdings("mira"), (amounts{{"blade", 8}}));
}

TEST_F(Item, TakingByCountIsInvalidAndLeavesTheKey) {
  forge("mira");
  const amounts one{{"blade", 1}};
  for (const auto& op : std::vector<operation>{spend{one}, adjust{{{"blade", -1}}},
                                               transfer{{{"mira", "jun", one}}}, purchase{"sell_blade"},
                                               batch{{{.op = check{one}}, {.op = grant{{{"gold", 1}}}}}},
                                               grant{.new_items = {{"gold"}}}, grant{}, spend{}}) {
    const auto reply = send("mira", op);
    EXPECT_EQ(reply.error, error_code::bad_request) << to_json(reply);
  }
  EXPECT_EQ(send("mira", history{.include_refused = true}).transactions.size(), 1U);
}

TEST_F(Item, OneNamedTwiceIsNeverMovedTwice) {
  const item_ref blade{forge("mira").id};
  auto both = hand_over("mira", "jun", {blade});
  both.moves.push_back({"mira", "sol", {}, {blade}});
  for (const auto& op :
       std::vector<operation>{both, hand_over("mira", "jun", {blade, blade}), spend{{}, {blade, blade}},
                              purchase{"sell_blade", 2, std::nullopt, {blade, blade}}})
    EXPECT_THAT(send("mira", op).message, HasSubstr("is named twice"));
  const auto steps = send(
      "mira", batch{{{.op = hand_over("mira", "jun", {blade})}, {.op = hand_over("mira", "sol", {blade})}}});
  EXPECT_EQ(steps.error, error_code::item_not_held);
  EXPECT_EQ(steps.details, (refusal_details{.account = "mira", .step = 1, .item = blade.id}));
  EXPECT_EQ(send("", lookup{.item = blade.id}).owner, "mira");

  const auto sent = send_all(
      {make("mira", hand_over("mira", "jun", {blade})), make("mira", hand_over("mira", "sol", {blade}))});
  EXPECT_EQ(std::pair(sent[0].error, sent[1].error), std::pair(error_code::none, error_code::item_not_held));
  EXPECT_THAT(items_of("sol"), IsEmpty());
}

TEST_F(Item, ATradeBuiltBeforeAnEditIsRefused) {
  const auto blade = forge("mira", "plain");
  const auto edited = send("mira", edit{blade.id, 1, "cursed"});
  EXPECT_THAT(edited.items, ElementsAre(item{blade.id, "blade", 2, "cursed", false, 0}));
  EXPECT_EQ(std::pair(edited.changes, edited.version), std::pair(amounts{}, std::int64_t{2}));

  const auto trade = send("mira", hand_over("mira", "jun", {{blade.id, 1}}));
  EXPECT_EQ(trade.error, error_code::item_changed);
  EXPECT_EQ(trade.details,
            (refusal_details{.account = "mira", .asset = "blade", .item = blade.id, .revision = 2}));
  EXPECT_EQ(send("mira", edit{blade.id, 1, "again"}).error, error_code::item_changed);

  EXPECT_THAT(send("mira", hand_over("mira", "jun", {{blade.id, 2}})).items,
              ElementsAre(changed_by(edited.items[0], -1)));
  EXPECT_THAT(send("jun", history{}).transactions.at(0).result.items,
              ElementsAre(changed_by(edited.items[0], 1)));
  EXPECT_EQ(send("mira", edit{.item = blade.id, .data = "mine"}).error, error_code::item_not_held);
}

TEST_F(Item, AnEnchantOfASoldItemChargesNothing) {
  const auto blade = forge("mira");
  give("mira", {{"gold", 50}});
  const batch enchant{{{.op = spend{{{"gold", 50}}}}, {.op = edit{.item = blade.id, .data = "+1"}}}};
  const auto replies =
      send_all({make("mira", hand_over("mira", "jun", {{blade.id}})), make("mira", enchant)});
  EXPECT_EQ(replies[1].error, error_code::item_not_held);
  EXPECT_EQ(holdings("mira"), (amounts{{"gold", 50}}));
}

TEST_F(Item, RefusalsComeInTheirOrder) {
  const item_ref bound{forge("mira", "", true).id};
  const item_ref stale{forge("mira").id, 9};
  const item_ref never{"no-such-item"};
  EXPECT_EQ(send("mira", hand_over("mira", "jun", {bound, stale, never})).error, error_code::item_not_held);
  EXPECT_EQ(send("mira", hand_over("mira", "jun", {bound, stale})).error, error_code::item_changed);
  EXPECT_EQ(send("mira", transfer{{{"mira", "jun", {{"gold", 1}}, {bound}}}}).error,
            error_code::not_tradable);
  send("mira", freeze{});
  EXPECT_EQ(send("mira", hand_over("mira", "jun", {never})).error, error_code::frozen);
  EXPECT_EQ(send("mira", edit{.item = bound.id, .data = "x"}).error, error_code::frozen);
}

TEST_F(Item, ABoundOneMovesAndIsUnboundOnlyWithForce) {
  const auto blade = forge("mira");
  EXPECT_TRUE(send("mira", edit{.item = blade.id, .bound = true}).items.at(0).bound);
  EXPECT_EQ(send("mira", hand_over("mira", "jun", {{blade.id}})).details.item, blade.id);
  EXPECT_EQ(send("mira", edit{.item = blade.id, .bound = false}).error, error_code::not_tradable);
  EXPECT_TRUE(send(forced("mira", hand_over("mira", "jun", {{blade.id}}))).ok());
  EXPECT_TRUE(items_of("jun").at(0).bound);
  EXPECT_FALSE(send(forced("jun", edit{.item = blade.id, .bound = false})).items.at(0).bound);
}

TEST_F(Item, DataComesBackUnchanged) {
  std::string data = "{\"name\":\"Mira's \\\"검\\\"\"}\n\t; DROP TABLE items -- ";
  data += '\0';
  while (data.size() < 4093) data += "칼";
  data.resize(4096, ' ');
  const auto blade = forge("mira", data);
  EXPECT_EQ(blade.data, data);
  send("mira", hand_over("mira", "jun", {{blade.id}}));
  EXPECT_EQ(items_of("jun").at(0).data, data);
  EXPECT_EQ(send("", lookup{.item = blade.id}).trail.at(1).result.items.at(0).data, data);
  EXPECT_THAT(send("jun", edit{.item = blade.id, .data = data + "x"}).message, HasSubstr("the most is 4096"));
  EXPECT_THAT(send("jun", edit{.item = blade.id, .data = "\xff"}).message, HasSubstr("not UTF-8"));
  EXPECT_EQ(send("jun", edit{.item = blade.id, .data = ""}).items.at(0).data, "");
}

TEST_F(Item, OneSoldToAVendorComesBackByARefund) {
  const auto blade = forge("mira", "+7", true);
  const auto sold = send("mira", purchase{.offer = "sell_blade", .items = {{blade.id}}});
  EXPECT_EQ(sold.changes, (amounts{{"blade", -1}, {"gold", 200}}));
  EXPECT_EQ(send("", lookup{.item = blade.id}).owner, std::nullopt);
  EXPECT_EQ(send("mira", spend{{}, {{blade.id}}}).error, error_code::item_not_held);

  EXPECT_THAT(send("mira", refund{sold.transaction}).items, ElementsAre(blade));
  EXPECT_EQ(changed_by(items_of("mira").at(0), 1), blade);
  EXPECT_EQ(send("mira", refund{sold.transaction}).error, error_code::already_refunded);
  EXPECT_EQ(holdings("mira"), (amounts{{"blade", 1}}));
}

TEST_F(Item, APurchaseNamesExactlyTheItemsOfItsPrice) {
  economy->publish_catalog(plain_catalog() + "[assets.ring]\nunique = true");
  const item_ref first{forge("mira").id};
  const item_ref second{forge("mira").id};
  const item_ref ring{give("mira", {{"ring", 1}}).items.at(0).id};
  EXPECT_THAT(send("mira", purchase{"sell_blade", 1, std::nullopt, {first, second}}).message,
              HasSubstr("takes 1 item"));
  EXPECT_THAT(send("mira", purchase{"potion", 1, std::nullopt, {first}}).message, HasSubstr("takes 0 items"));
  EXPECT_EQ(send("mira", purchase{"sell_blade", 2, std::nullopt, {first, ring}}).error,
            error_code::bad_request);
  EXPECT_EQ(send("mira", purchase{"sell_blade", 2, std::nullopt, {first, second}}).balances.at("gold"), 400);
}

TEST_F(Item, ARefundTakesBackTheVeryItems) {
  forge("mira");
  const auto made = give("mira", {{"blade", 3}, {"gold", 5}});
  send("mira", edit{.item = made.items[0].id, .data = "+1"});
  EXPECT_EQ(send("mira", refund{made.transaction}).error, error_code::item_changed);
  send("mira", hand_over("mira", "jun", {{made.items[1].id}}));
  EXPECT_EQ(send("mira", refund{made.transaction}).error, error_code::item_not_held);

  const auto partial = send("mira", refund{made.transaction, true});
  EXPECT_EQ(partial.changes, (amounts{{"blade", -2}, {"gold", -5}}));
  EXPECT_EQ(partial.shortfall, (amounts{{"blade", 1}}));
  EXPECT_EQ(partial.items.at(0).data, "+1");
  EXPECT_EQ(send("mira", refund{made.transaction}).error, error_code::already_refunded);
  EXPECT_EQ(std::pair(items_of("mira").size(), items_of("jun").size()), std::pair(1UL, 1UL));
}

TEST_F(Item, AnUpgradeThatSwapsOneForAnotherIsRefundedThoughNoBalanceChanged) {
  economy->publish_catalog(plain_catalog() +
                           "[offers.reforge]\nprice = { blade = 1 }\ngrants = { blade = 1 }");
  const auto old = forge("mira", "old");
  const auto swapped = send("mira", purchase{.offer = "reforge", .items = {{old.id}}});
  EXPECT_THAT(swapped.changes, IsEmpty());
  EXPECT_NE(items_of("mira").at(0).id, old.id);
  EXPECT_TRUE(send("mira", refund{swapped.transaction}).ok());
  EXPECT_THAT(items_of("mira"), ElementsAre(item{old.id, "blade", 1, "old"}));
}

TEST_F(Item, ALookupGivesTheOwnerAndTheWholeTrail) {
  const auto made = give("mira", {{"blade", 1}});
  const auto id = made.items.at(0).id;
  std::vector trail{made.transaction};
  for (const auto& [account, op] :
       std::vector<std::pair<std::string, operation>>{{"mira", edit{.item = id, .data = "+1"}},
                                                      {"mira", hand_over("mira", "jun", {{id}})},
                                                      {"sol", hand_over("jun", "sol", {{id}})}})
    trail.insert(trail.begin(), send(account, op).transaction);
  EXPECT_EQ(send("", lookup{.item = id}).owner, "sol");
  trail.insert(trail.begin(), send("sol", spend{{}, {{id}}}).transaction);

  std::vector<std::string> paged;
  for (lookup page{.item = id, .limit = 2};;) {
    const auto reply = send("", page);
    ASSERT_TRUE(reply.found());
    EXPECT_EQ(std::pair(reply.item->data, reply.owner.has_value()), std::pair(std::string{"+1"}, false));
    for (const auto& each : reply.trail) paged.push_back(each.result.transaction);
    if (!(page.after = reply.next)) break;
  }
  EXPECT_EQ(paged, trail);
  EXPECT_THAT(to_json(send("", lookup{.item = id})), HasSubstr(R"("owner":null)"));
  EXPECT_FALSE(send("", lookup{.item = "never"}).found());
  EXPECT_EQ(send("sol", lookup{.item = id}).error, error_code::bad_request);
}

TEST_F(Item, PagesHaveEachItemOnceInTheOrderOfArrival) {
  economy->publish_catalog(plain_catalog() + "[assets.ring]\nunique = true");
  std::vector<item> all;
  std::vector<item> rings;
  for (int round = 0; round < 3; ++round) {
    for (auto each : give("mira", {{"blade", 40}, {"ring", 3}}).items) {
      each.change.reset();
      all.push_back(each);
      if (each.asset == "ring") rings.push_back(each);
    }
  }
  EXPECT_EQ(items_of("mira"), all);
  EXPECT_EQ(items_of("mira", {.asset = "ring", .limit = 3}), rings);
  EXPECT_EQ(send("mira", items{}).items.size(), 50U);
  EXPECT_EQ(send("mira", items{.asset = "ring", .limit = 9}).next, std::nullopt);
  EXPECT_EQ(send("mira", items{.asset = "gold"}).error, error_code::bad_request);
  EXPECT_EQ(send("mira", items{.asset = "axe"}).error, error_code::unknown_asset);
  EXPECT_EQ(send("mira", items{.limit = 501}).error, error_code::bad_request);
}

TEST_F(Item, PagesCanStartWithTheNewest) {
  give("mira", {{"blade", 7}});
  give("other", {{"blade", 1}});
  auto oldest_first = items_of("mira");
  std::ranges::reverse(oldest_first);
  EXPECT_EQ(items_of("mira", {.limit = 3, .newest_first = true}), oldest_first);
  EXPECT_EQ(items_of("mira", {.asset = "blade", .limit = 3, .newest_first = true}), oldest_first);
}

TEST_F(Item, APageShowsTheWritesThatWereSentJustBeforeIt) {
  const auto made = give("mira", {{"blade", 12}}).items;
  std::vector<request> requests;
  for (std::size_t gone = 0; gone < 10; ++gone) {
    requests.push_back(make("mira", hand_over("mira", "jun", {{made[gone].id}})));
    requests.push_back(make("mira", items{.limit = 2}));
    requests.push_back(make("jun", items{}));
  }
  const auto replies = send_all(requests);
  for (std::size_t gone = 0; gone < 10; ++gone) {
    EXPECT_EQ(replies[3 * gone + 1].items.at(1).id, made[gone + 2].id);
    EXPECT_EQ(replies[3 * gone + 2].items.size(), gone + 1);
  }
}

TEST_F(Item, CapsCountThem) {
  economy->publish_catalog(plain_catalog() + R"(
    [assets.pet]
    unique = true
    tradable = true
    max = 2
    overflow = "discard")");
  const auto made = send("mira", grant{{{"pet", 2}}, {{"pet", "Tom"}}});
  EXPECT_EQ(std::pair(made.items.at(0).data, made.discarded),
            std::pair(std::string{"Tom"}, amounts{{"pet", 1}}));
  EXPECT_EQ(send("mira", grant{.new_items = {{"pet"}}}).discarded, (amounts{{"pet", 1}}));
  const auto other = give("jun", {{"pet", 1}}).items.at(0);
  EXPECT_EQ(send("jun", hand_over("jun", "mira", {{other.id}})).error, error_code::cap_exceeded);
}

TEST_F(Item, ABatchListsItsAccountsNetChangesAndACheckNamesItems) {
  const auto kept = forge("mira");
  const auto passed = forge("jun");
  const auto asked = make("mira", batch{{{.op = check{{}, {{kept.id, 1}}}},
                                         {.op = edit{.item = kept.id, .data = "+1"}},
                                         {.account = "jun", .op = hand_over("jun", "mira", {{passed.id}})},
                                         {.op = edit{.item = passed.id, .bound = true}}}});
  const auto reply = send(asked);
  EXPECT_THAT(reply.items, ElementsAre(item{kept.id, "blade", 2, "+1", false, 0},
                                       item{passed.id, "blade", 2, "", true, 1}));
  EXPECT_EQ(outcome_of(send(asked)), outcome_of(reply));
  const auto again = send("mira", asked.op);
  EXPECT_EQ(std::pair(again.error, again.details.step),
            std::pair(error_code::item_changed, std::optional{0L}));
}

TEST_F(Item, OneRequestNames64AndMakes1000) {
  const auto made = give("mira", {{"blade", 1000}});
  EXPECT_THAT(send("mira", grant{{{"blade", 1000}}, {{"blade"}}}).message, HasSubstr("makes at most 1000"));
  EXPECT_THAT(send("mira", grant{{{"blade", max_amount}}}).message, HasSubstr("makes at most 1000"));
  const request half{.op = grant{{{"blade", 501}}}};
  EXPECT_THAT(send("mira", batch{{half, half}}).message, HasSubstr("step 1: one request makes at most 1000"));
  EXPECT_THAT(send("mira", grant{.new_items = {17, {"blade", std::string(4096, 'x')}}}).message,
              HasSubstr("64 KiB"));

  const auto more = give("mira", {{"blade", 1000}});
  EXPECT_THAT(
      send("mira", batch{{{.op = refund{made.transaction}}, {.op = refund{more.transaction}}}}).message,
      HasSubstr("changes items at most 1500 times"));
  EXPECT_EQ(send("mira", refund{more.transaction}).items.size(), 1000U);

  spend many;
  for (std::size_t index = 0; index < 65; ++index) many.items.push_back({made.items[index].id});
  EXPECT_THAT(send("mira", many).message, HasSubstr("names at most 64 items"));
  many.items.pop_back();
  EXPECT_EQ(send("mira", many).balances, (amounts{{"blade", 936}}));
}

TEST_F(Item, RequestsThatFillARoundAllLandInTheirOrder) {
  std::vector<request> grants;
  while (grants.size() < 5) grants.push_back(make("mira", grant{{{"blade", 700}}}));
  for (amount held = 0; const auto& reply : send_all(grants))
    EXPECT_EQ(reply.balances.at("blade"), held += 700);
}

TEST_F(Item, TheCatalogKeepsAnAssetUniqueAndOutOfPools) {
  const auto error_of = [&](const std::string& toml) {
    try {
      return std::to_string(economy->publish_catalog(toml));
    } catch (const error& cause) {
      return std::string{cause.what()};
    }
  };
  EXPECT_THAT(error_of(plain_catalog_with("unique = true", "")), HasSubstr("can't change"));
  EXPECT_THAT(error_of(plain_catalog_with("[assets.potion]", "[assets.potion]\nunique = true")),
              HasSubstr("can't change"));
  EXPECT_THAT(error_of(plain_catalog_with("\"gems_paid\"]", "\"blade\"]")),
              HasSubstr("a pool takes by count"));
  EXPECT_THAT(error_of(plain_catalog_with("{ blade = 1 }", "{ blade = 65 }")),
              HasSubstr("the 64 that a request can name"));
  EXPECT_THAT(error_of(plain_catalog_with("{ gold = 200 }", "{ blade = 1001 }")),
              HasSubstr("the 1000 that a request can make"));
}

}  // namespace
}  // namespace bursar::test
