#include "codec/json.hpp"
#include "tests/economy/season_fixture.hpp"

namespace bursar::test {
namespace {

using namespace std::chrono_literals;
using std::chrono::days;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Rental : public Season {
 protected:
  Rental()
      : Season(R"(
          assets.gold.tradable = true
          assets.sword = { unique = true, tradable = true, lasts = "7d" }
          assets.blade = { unique = true, tradable = true }
          offers.rent = { price.gold = 10, grants.sword = 1 }
          offers.duel = { price = {}, grants = {}, requires.sword = 1 }
          rewards.gem_pack = { grants.sword = 1, exclusive = true }
        )") {}

  item rent(const std::string& account, std::optional<std::chrono::seconds> lasts = {}) {
    return succeed(account, grant{.new_items = {{.asset = "sword", .lasts = lasts}}}).items.at(0);
  }

  const timestamp start = now.load();
};

TEST_F(Rental, IsGoneOnTheSeventhDay) {
  give("ann", {{"gold", 10}});
  const auto sword = succeed("ann", purchase{"rent"}).items.at(0);
  EXPECT_EQ(sword.until, start + days{7});
  wait(days{7} - 1ms);
  EXPECT_EQ(succeed("ann", edit{.item = sword.id, .data = "+1"}).items.at(0).until, sword.until);
  succeed("ann", purchase{"duel"});
  wait(1ms);
  EXPECT_THAT(holdings("ann"), IsEmpty());
  EXPECT_THAT(items_of("ann"), IsEmpty());
  EXPECT_EQ(send("", lookup{.item = sword.id}).owner, std::nullopt);
  EXPECT_EQ(buy("ann", "duel").error, error_code::not_eligible);
  const auto refused = send("ann", transfer{{{"ann", "bob", {}, {{sword.id}}}}});
  EXPECT_EQ(refused.error, error_code::item_not_held);
  EXPECT_THAT(refused.message, HasSubstr("has lapsed"));
  give("ann", {{"gold", 1}});
  const auto last = send("", lookup{.item = sword.id}).trail.at(0).result;
  EXPECT_EQ(std::tie(last.op, last.changes), std::tuple("expire", amounts{{"sword", -1}}));
  EXPECT_EQ(supply().at("sword"), (amounts{{"expire", -1}, {"purchase:rent", 1}}));
}

TEST_F(Rental, OneAssetIsGivenForADayForAMonthOrForGood) {
  succeed("ann", grant{.new_items = {{.asset = "sword", .lasts = days{30}},
                                     {.asset = "sword", .lasts = new_item::for_good},
                                     {.asset = "sword", .lasts = days{1}},
                                     {.asset = "blade", .lasts = days{1}},
                                     {"blade"}}});
  wait(days{1});
  EXPECT_EQ(holdings("ann"), (amounts{{"blade", 1}, {"sword", 2}}));
  give("ann", {{"gold", 1}});
  wait(days{29});
  EXPECT_EQ(has("ann", "sword"), 1);
  wait(days{9000});
  EXPECT_EQ(items_of("ann", {.asset = "sword"}).at(0).until, std::nullopt);
  EXPECT_EQ(send("ann", grant{.new_items = {{.asset = "sword", .lasts = 0s}}}).error,
            error_code::bad_request);
  const auto unread = codec::parse_request(R"({"op":"grant","new_items":[{"asset":"sword","lasts":7}]})");
  EXPECT_THAT(std::get<result>(unread).message, HasSubstr(R"(must be "ever", or)"));
}

TEST_F(Rental, KeepsItsTimeThroughTradesHoldsMergesAndMoves) {
  const auto sword = rent("ann");
  const auto later = rent("ann", days{9});
  wait(days{1});
  succeed("ann", transfer{{{"ann", "bob", {}, {{sword.id}}}}});
  succeed("bob", release{succeed("bob", hold{.items = {{sword.id}}}).transaction});
  succeed("bob", capture{succeed("bob", hold{.items = {{sword.id}}}).transaction, "guest"});
  link();
  change({{"7d", "70d"}});
  move_everyone();
  EXPECT_EQ(items_of("main").at(0).until, sword.until);
  wait(days{6});
  EXPECT_EQ(std::pair(has("main", "sword"), has("ann", "sword")), std::pair(amount{0}, amount{1}));
  now = later.until.value();
  EXPECT_EQ(has("ann", "sword"), 0);
}

TEST_F(Rental, ItsHoldLapsesWithIt) {
  give("ann", {{"gold", 5}});
  const auto sword = rent("ann");
  const auto mail = succeed("ann", hold{{{"gold", 5}}, {{sword.id}}, days{30}, {}, "bob"}).transaction;
  EXPECT_EQ(send("bob", holds{}).holds.at(0).until, sword.until);
  wait(days{7});
  EXPECT_THAT(send("bob", holds{}).holds, IsEmpty());
  const auto shown = send("ann", balance{});
  EXPECT_EQ(std::tie(shown.balances, shown.on_hold), std::tuple(amounts{{"gold", 5}}, amounts{}));
  EXPECT_EQ(send("ann", capture{mail, "bob"}).error, error_code::hold_expired);
  EXPECT_THAT(succeed("ann", release{mail}).changes, IsEmpty());
  EXPECT_EQ(holdings("ann"), (amounts{{"gold", 5}}));
  EXPECT_THAT(holdings("bob"), IsEmpty());
}

TEST_F(Rental, AnEarlierLapseOfItsHoldGivesItBack) {
  const auto listing = succeed("ann", hold{{}, {{rent("ann").id}}, days{1}}).transaction;
  wait(days{1});
  EXPECT_EQ(send("ann", release{listing}).error, error_code::hold_expired);
  EXPECT_EQ(has("ann", "sword"), 1);
  wait(days{6});
  EXPECT_EQ(has("ann", "sword"), 0);
}

TEST_F(Rental, ARefundNeverGivesItsTimeForNothing) {
  give("ann", {{"gold", 20}});
  succeed("ann", refund{succeed("ann", purchase{"rent"}).transaction});
  const auto used = succeed("ann", purchase{"rent"}).transaction;
  const auto early = succeed("ann", spend{{}, {{rent("ann").id}}}).transaction;
  const auto late = succeed("ann", spend{{}, {{rent("ann").id}}}).transaction;
  wait(days{1});
  EXPECT_EQ(succeed("ann", refund{early}).items.at(0).until, start + days{7});
  wait(days{6});
  EXPECT_EQ(send("ann", refund{used}).error, error_code::item_not_held);
  EXPECT_EQ(succeed("ann", refund{late}).discarded, (amounts{{"sword", 1}}));
  EXPECT_EQ(holdings("ann"), (amounts{{"gold", 10}}));
}

TEST_F(Rental, AReversalStartsItsTimeAgain) {
  succeed("ann", reward{"gem_pack", "receipt"});
  EXPECT_EQ(notify("receipt").changes, (amounts{{"sword", -1}}));
  wait(days{20});
  EXPECT_EQ(notify("receipt", 0).items.at(0).until, start + days{27});
  notify("receipt");
  wait(days{1});
  EXPECT_EQ(notify("receipt", 0).items.at(0).until, start + days{28});
  wait(days{7});
  EXPECT_EQ(has("ann", "sword"), 0);
}

TEST_F(Rental, NeverMakesAnItemForGoodOverflow) {
  change({{"assets.blade = {", "assets.blade = { max = 1, overflow.gold = 25,"},
          {"offers.rent", "offers.pick = { price = {}, draws.t = 1, profitable = true }\noffers.rent"},
          {"offers.duel", "tables.t.entries.e = { weight = 1, grants.blade = 1 }\noffers.duel"}});
  const grant trial{.new_items = {{.asset = "blade", .lasts = days{1}}}};
  for (const auto* account : {"ann", "bob", "main", "seller"}) succeed(account, trial);
  succeed("seller", hold{{}, {{items_of("seller").at(0).id}}});
  give("guest", {{"blade", 1}});
  move_everyone();
  EXPECT_EQ(give("ann", {{"blade", 2}}).changes, (amounts{{"blade", 1}, {"gold", 25}}));
  EXPECT_EQ(succeed("bob", purchase{"pick", 2}).changes, (amounts{{"blade", 1}, {"gold", 25}}));
  EXPECT_EQ(succeed("seller", grant{.new_items = {{"blade"}}}).changes, (amounts{{"blade", 1}}));
  EXPECT_THAT(link().converted, IsEmpty());
  EXPECT_EQ(succeed("ann", trial).converted, (amounts{{"blade", 1}}));
  wait(days{1});
  for (const auto* account : {"ann", "bob", "main", "seller"})
    EXPECT_EQ(give(account, {{"blade", 1}}).changes, (amounts{{"gold", 25}})) << account;
}

TEST_F(Rental, ARefusalThatSaysItHasLapsedDestroysIt) {
  const auto sword = rent("ann");
  wait(days{7});
  EXPECT_EQ(send("ann", spend{{}, {{sword.id}}}).error, error_code::item_not_held);
  EXPECT_EQ(supply().at("sword").at("expire"), -1);
}

TEST_F(Rental, APageIsFullThoughItsFirstItemsHaveLapsed) {
  give("ann", {{"sword", 40}});
  give("ann", {{"blade", 3}});
  wait(days{7});
  const auto page = succeed("ann", items{.limit = 2});
  EXPECT_EQ(std::tuple(page.items.size(), page.items.at(0).asset, page.next.has_value()),
            std::tuple(2U, "blade", true));
}

TEST_F(Rental, ThousandsLapseTogether) {
  for (const auto* account : {"ann", "ann", "ann", "bob", "bob"}) give(account, {{"sword", 700}});
  rent("ann", days{8});
  wait(days{7});
  EXPECT_EQ(buy("bob", "duel").error, error_code::not_eligible);
  succeed("shard", batch{{{.account = "bob", .op = grant{{{"gold", 1}}}},
                          {.account = "ann", .op = purchase{"duel"}}}});
  EXPECT_EQ(items_of("ann").size(), 1U);
  EXPECT_EQ(supply().at("sword").at("expire"), -3500);
}

TEST_F(Rental, ThoseOfOneRoundLapseInTheirOrder) {
  std::vector<request> grants;
  for (int day = 40; day > 0; --day)
    grants.push_back(make("ann", grant{.new_items = {{.asset = "sword", .lasts = days{day}}}}));
  std::vector<request> spends;
  for (const auto& each : send_all(grants)) spends.push_back(make("ann", spend{{}, {{each.items.at(0).id}}}));
  EXPECT_EQ(count(send_all({spends.rbegin(), spends.rbegin() + 37}), error_code::none), 37);
  wait(days{37});
  std::vector<amount> left;
  for (int day = 0; day < 4; ++day, wait(days{1})) {
    give("ann", {{"gold", 1}});
    left.push_back(has("ann", "sword"));
  }
  EXPECT_THAT(left, ElementsAre(3, 2, 1, 0));
  EXPECT_EQ(send("ann", history{.ops = {"expire"}}).transactions.size(), 3U);
}

TEST_F(Rental, AReversalStartsItsTimeAgainAfterAMoveToo) {
  succeed("ann", reward{"gem_pack", "receipt"});
  change({{"7d", "3d"}});
  move_everyone();
  import_lines(
      *economy,
      std::array<std::string, 1>{
          R"({"account":"ben","items":[{"id":"1","asset":"sword","until":"2026-12-26T00:00:00Z"}],)"
          R"("receipts":[{"source":"other","goods":{"sword":1},"items":[{"id":"1","asset":"sword"}]}]})"});
  for (const auto* source : {"receipt", "other"}) EXPECT_EQ(notify(source).changes, (amounts{{"sword", -1}}));
  wait(days{20});
  EXPECT_EQ(notify("receipt", 0).items.at(0).until, start + days{27});
  EXPECT_EQ(notify("other", 0).items.at(0).until, start + days{23});
}

}  // namespace
}  // namespace bursar::test
