// Exports and imports.
#include "codec/account_line.hpp"
#include "codec/time.hpp"
#include "economy/moves/faults.hpp"
#include "tests/economy/moves_fixture.hpp"
#include "tests/support/workload.hpp"

namespace bursar::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class Migration : public Moves {
 protected:
  void bring(const std::string& line) { import_lines(*economy, std::array{line}); }

  /// Into a new database, from which the same must be exported.
  void move_all(std::string_view catalog) {
    const auto lines = export_lines(*economy);
    open(catalog);
    import_lines(*economy, lines);
    EXPECT_EQ(without_ids(export_lines(*economy)), without_ids(lines));
  }
  void move_all() { move_all(moves_catalog()); }

  std::string close(const std::string& account) {
    while (succeed(account, move_out{false, true}).quantity_left != 0) {
    }
    return export_lines(*economy, {{account}, 0, true}).at(0);
  }

  std::string fault_in(std::string_view fields) try {
    const auto read = codec::from_account_line(fmt::format(R"({{"account":"a",{}}})", fields));
    return account_fault(std::get<economy::portable::account>(read),
                         actors::engine_access::catalog_of(*economy)->terms)
        .value_or("none");
  } catch (const codec::decode_error& cause) {
    return cause.what();
  }
};

TEST_F(Migration, APlayerKeepsPityLimitsClaimsAndKeys) {
  succeed("mira", purchase{"slow", 50});
  const auto pack = make("mira", purchase{"starter"});
  const auto refused = make("mira", purchase{"sword"});
  send_all({pack, refused});
  succeed("mira", reward{"tier_1"});
  succeed("mira", reward{"match_win", "m-1"});
  give("mira", {{"pass", 2}, {"coupon", 3}});
  succeed("mira", spend{{{"stamina", 120}}});
  succeed("mira", freeze{});
  wait(1h);
  const auto before = send("mira", balance{});
  move_all();

  const auto after = send("mira", balance{});
  EXPECT_EQ(std::tie(after.balances, after.expiring, after.next_regen, after.frozen),
            std::tie(before.balances, before.expiring, before.next_regen, before.frozen));
  succeed("mira", unfreeze{});
  EXPECT_EQ(pity("mira"), 50);
  EXPECT_EQ(buy("mira", "starter").error, error_code::limit_reached);
  for (const auto& again : {pack, make("mira", reward{"tier_1"}), make("mira", reward{"match_win", "m-1"})}) {
    const auto reply = send(again);
    EXPECT_TRUE(reply.ok() && reply.replayed && reply.changes.empty()) << reply.op;
  }
  EXPECT_EQ(send(refused).error, error_code::insufficient);
  EXPECT_EQ(send({.account = "mira", .key = pack.key, .op = purchase{"potion"}}).status, status::conflict);
  EXPECT_EQ(holdings("mira"), before.balances);
  succeed("mira", purchase{"slow", 39});
  EXPECT_EQ(buy("mira", "slow").draws.at(0).entries.at(0), "rare");
}

TEST_F(Migration, AReceiptStaysPaidAndItsChargebackGoesOn) {
  pay_for("mira", "cheap", 100);
  pay_for("mira", "r", 1000, "bundle");
  notify("r", 300);
  pay_for("mira", "gone", 700, "bundle");
  notify("gone");
  notify("early");
  move_all();

  EXPECT_TRUE(in_yen().moved == (books::paid_total{170, 800}));
  EXPECT_TRUE(in_yen().bought == books::paid_total{});
  EXPECT_TRUE(pay_for("mira", "r", 1000, "bundle").replayed);
  EXPECT_EQ(send("other", reward{"gem_pack", "r"}).error, error_code::source_taken);
  EXPECT_EQ(send("other", reward{"gem_pack", "early"}).error, error_code::charged_back);
  EXPECT_EQ(notify("r", 300).changes, amounts{});
  EXPECT_EQ(notify("r").changes, (amounts{{"blade", -1}, {"coupon", -7}, {"gems_paid", -70}}));
  EXPECT_TRUE(in_yen().closing() == (books::paid_total{100, 100}));
  EXPECT_EQ(notify("gone", 0).changes, (amounts{{"blade", 1}, {"coupon", 10}, {"gems_paid", 100}}));
  EXPECT_TRUE(in_yen().closing() == (books::paid_total{200, 800}));
  move_all();
}

TEST_F(Migration, ACartIsChargedBackWholeAndItsGiftsAreTheBuyers) {
  succeed("mira",
          batch{{{.op = reward{"order", "cart"}},
                 {.op = grant{.assets = {{"gems_paid", 60}}, .payment = payment{"JPY", 600, "apple"}}},
                 {.account = "friend", .op = grant{{{"gold", 5}}}}}});
  move_all();
  const auto taken = notify("cart");
  EXPECT_EQ(std::tuple(taken.changes, taken.owed),
            std::tuple(amounts{{"gems_paid", -60}}, amounts{{"gold", 5}}));
}

TEST_F(Migration, AnImportedReceiptCanBeRestoredToAnotherAccount) {
  pay_for("old", "r");
  move_all();
  const auto opened = send("old", history{}).transactions;
  EXPECT_EQ(send("old", refund{opened.at(1).result.transaction}).error, error_code::not_refundable);
  succeed("old", refund{.of = opened.at(0).result.transaction, .restore = true});
  pay_for("new", "r");
  EXPECT_EQ(std::tuple(has("old", "gems_paid"), has("new", "gems_paid")), std::tuple(0, 100));
}

TEST_F(Migration, ANoticeThatCameFirstIsHandedBack) {
  const auto early = chargeback{"r", now.load()};
  succeed("", early);
  const auto parts = parts_to_import(
      *economy, R"({"account":"a","balances":{"gold":5},"receipts":[{"source":"r","goods":{"gold":5}}]})");
  for (int run = 0; run < 2; ++run) EXPECT_EQ(send_all(parts).at(1).early_notice, early);
  EXPECT_EQ(succeed("", early).changes, (amounts{{"gold", -5}}));
}

TEST_F(Migration, MergedAccountsAndOpenHoldsMoveToo) {
  pay_for("guest", "r");
  succeed("guest", reward{"match_win", "m-1"});
  link();
  const auto blade = forge("main", "Dawn");
  succeed("main", hold{.assets = {{"gems_paid", 40}}, .items = {{blade.id}}, .lasts = 1h});
  move_all();
  EXPECT_EQ(send("guest", grant{{{"gold", 1}}}).details.into, "main");
  EXPECT_TRUE(succeed("main", reward{"match_win", "m-1"}).replayed);
  EXPECT_EQ(send("main", balance{}).on_hold, (amounts{{"blade", 1}, {"gems_paid", 40}}));
  wait(1h);
  EXPECT_EQ(items_of("main").at(0).data, "Dawn");
  EXPECT_EQ(notify("r").changes, (amounts{{"gems_paid", -100}}));
}

TEST_F(Migration, AFileByHandNeedsLittle) {
  bring(
      R"({"account":7,"balances":{"gold":"1250","gems_paid":115,"stamina":0,"pass":1,"blade":2},"pity":{"slow.rare":50},)"
      R"("expiring":{"pass":[{"amount":1,"at":"2027-01-05T00:00:00Z"}]},"limits":{"starter":1},"claims":{"tier_1":{}},)"
      R"("keys":["order-1",{"reward":"match_win","source":8841}],"receipts":[)"
      R"({"source":"first","goods":{"gems_paid":60},"payment":{"currency":"JPY","amount":600,"store":"apple"}},)"
      R"({"source":"last","goods":{"gems_paid":100},"payment":{"currency":"JPY","amount":2000,"store":"apple"}}]})");
  EXPECT_EQ(holdings("7"), (amounts{{"blade", 2}, {"gems_paid", 115}, {"gold", 1250}, {"pass", 1}}));
  EXPECT_TRUE(in_yen().closing() == (books::paid_total{115, 2150}));
  EXPECT_TRUE(send({.account = "7", .key = "order-1", .op = purchase{"sword"}}).replayed);
  EXPECT_TRUE(succeed("7", reward{"match_win", "8841"}).replayed);
  EXPECT_TRUE(succeed("7", reward{"tier_1"}).replayed);
  EXPECT_EQ(buy("7", "starter").error, error_code::limit_reached);
  notify("last");
  EXPECT_TRUE(in_yen().closing() == (books::paid_total{15, 150}));
  give("7", {{"pass", 1}});
  EXPECT_EQ(send("7", balance{}).expiring.at("pass").back().at, at("2027-02-04T00:00:00Z"));
}

TEST_F(Migration, APassThatIsGivenByItsEndLosesOnePeriodToAChargeback) {
  const auto end = now.load() + 76 * 24h;
  bring(fmt::format(
      R"({{"account":"a","balances":{{"pass":1}},"expiring":{{"pass":[{{"amount":1,"at":"{}"}}]}},)"
      R"("receipts":[{{"source":"r","goods":{{"pass":1}}}}]}})",
      codec::format_time(end)));
  const auto ends = [&] { return send("a", balance{}).expiring.at("pass").back().at; };
  EXPECT_EQ(std::tuple(has("a", "pass"), ends()), std::tuple(3, end));
  notify("r");
  EXPECT_EQ(ends(), end - 30 * 24h);
  notify("r", 0);
  EXPECT_EQ(ends(), end);
}

TEST_F(Migration, ALotByHandIsItsReceiptsLot) {
  bring(
      R"({"account":"a","balances":{"gems_paid":130},"lots":[)"
      R"({"asset":"gems_paid","units":30,"currency":"USD","money":300,"store":"apple"},)"
      R"({"asset":"gems_paid","units":100,"currency":"JPY","money":1600,"store":"apple"}],"receipts":[)"
      R"({"source":"usd","goods":{"gems_paid":100},"payment":{"currency":"USD","amount":999,"store":"apple"}},)"
      R"({"source":"yen","goods":{"gems_paid":100},"payment":{"currency":"JPY","amount":1600,"store":"apple"}}]})");
  notify("yen");
  EXPECT_TRUE(in_yen().refunded == (books::paid_total{100, 1600}));
}

TEST_F(Migration, AReversalReturnsTheMoneyThatRepaidTheDebtAfterAMergeAndAMove) {
  succeed("guest", reward{"gem_pack", "first", 1, payment{"USD", 999, "apple"}});
  succeed("guest", spend{{{"gems_paid", 100}}});
  notify("first");
  pay_for("guest", "second", 1600);
  link();
  move_all();
  notify("first", 0);
  EXPECT_TRUE(in_yen().closing() == (books::paid_total{100, 1600}));
}

TEST_F(Migration, AMergeDoesNotRenewAnImportedCooldown) {
  bring(
      R"({"account":"guest","balances":{"gems_free":20},"limits":{"refill":{"bought":1,"at":"2026-06-01T00:00:00Z"}}})");
  link();
  succeed("main", purchase{"refill"});
}

TEST_F(Migration, AClaimInTheFutureIsRefused) {
  const auto parts =
      parts_to_import(*economy, R"({"account":"a","claims":{"daily_login":"2037-01-01T00:00:00Z"}})");
  EXPECT_THAT(send(parts.at(0)).message, HasSubstr("is in the future"));
}

TEST_F(Migration, WhatWouldBeLostOrMintedIsAFault) {
  for (
      const auto& [fields, words] : std::initializer_list<std::pair<const char*, const char*>>{
          {R"("balances":{"glod":1})", R"(balances: "glod": the catalog has no such asset)"},
          {R"("balances":{"gold":-1})", "-1 must be 0 to"},
          {R"("balance":{"gold":1})", R"(unknown field "balance")"},
          {R"("balances":{"pass":1})", "expiring must say when"},
          {R"("balances":{"coupon":2},"expiring":{"coupon":[{"amount":1}]})",
           "it lists 1, but the amount is 2"},
          {R"("balances":{"blade":2},"items":[{"asset":"blade"}])", "its amount is 2"},
          {R"("items":[{"id":1,"asset":"blade"},{"id":1,"asset":"blade"}])", "listed twice"},
          {R"("holds":[{"transaction":"\udc00","assets":{"gold":1}}])", "transaction"},
          {R"("move_out":"\udc00")", "move_out"},
          {R"("lots":[{"asset":"gems_paid","units":1}])", "than its amount of 0"},
          {R"("pity":{"limted":1})", "no pity rule"},
          {R"("counters":{"limited":1})", "no limit of the catalog"},
          {R"("limits":{"weekly":1})", R"(give it in counters as "weekly")"},
          {R"("claims":{"match_win":{}})", "give it in keys"},
          {R"("claims":{"tier_1":"2026-12-01 10:00:00"})", "must be a time with an offset"},
          {R"("keys":[{"reward":"quest","source":"1"}])", "has no reward"},
          {R"("debts":{"blade":1})", "nobody can owe an item"},
          {R"("into":"b","balances":{"gold":1})", "a closed account has no goods"},
          {R"("receipts":[{"goods":{}}])", "source is missing"},
          {R"("receipts":[{"source":"r","goods":{},"notice":{"at":"2026-12-01T10:00:00Z"}}])",
           "refunded must say"},
          {R"("receipts":[{"source":"r","goods":{},"items":[{"asset":"blade"}]}])", "id is missing"},
          {R"("balances":{"gems":1})", "this is a pool"},
          {R"("balances":{"gold":null})", "not null"},
          {R"("receipts":[{"source":"r","reward":"gem_pak","goods":{}}])", "has no reward"},
          {R"("receipts":[{"source":"r","reward":"tier_1","goods":{}}])", "is periodic"},
          {R"("receipts":[{"source":"r","goods":{"blade":1}}])", "by its id"},
          {R"("receipts":[{"source":"r","goods":{"gold":1},"refunded":{}}])", "taken must say"},
          {R"("receipts":[{"source":"r","goods":{"gold":1},"refunded":{"taken":{"gold":0}}}])", "none"},
          {R"("receipts":[{"source":"r","goods":{"gold":1},"refunded":{"taken":{"gold":1},"owed":{"gold":1}}}])",
           "than the receipt gave"},
          {R"("retired":{"pity":{"old":1}},"history":[1])", "none"}})
    EXPECT_THAT(fault_in(fields), HasSubstr(words));
}

TEST_F(Migration, AnAccountCannotBeUsedUntilItsLastPart) {
  const auto parts = parts_to_import(*economy, R"({"account":"a","balances":{"blade":1200},"keys":["old"]})");
  ASSERT_EQ(parts.size(), 3U);
  EXPECT_EQ(send(parts[1]).status, status::invalid);
  EXPECT_TRUE(send(parts[0]).ok());
  give("b", {{"gold", 1}});
  for (const auto& asked : {make("a", grant{{{"gold", 1}}}), make("a", balance{}), make("b", merge{"a"})})
    EXPECT_EQ(send(asked).status, status::unavailable);
  EXPECT_EQ(count(send_all(parts), error_code::none), 3);
  EXPECT_EQ(items_of("a").size(), 1200U);
  EXPECT_THAT(send(parts_to_import(*economy, R"({"account":"a"})").at(0)).message, HasSubstr("another line"));
  EXPECT_THAT(send(parts_to_import(*economy, R"({"account":"b"})").at(0)).message, HasSubstr("in use here"));
}

TEST_F(Migration, AResendRightBehindTheImportFindsItsKey) {
  auto requests = parts_to_import(*economy, R"({"account":"a","keys":["old"]})");
  requests.push_back({.account = "a", .key = "old", .op = grant{{{"gold", 1}}}});
  EXPECT_TRUE(send_all(requests).back().replayed);
}

TEST_F(Migration, AClosingExportPrintsWhatTheAccountHadEveryTime) {
  for (int part = 0; part < 3; ++part) give("mira", {{"blade", 700}, {"coupon", 1}, {"pass", 1}});
  pay_for("mira", "r");
  pay_for("mira", "s", 500);
  succeed("mira", refund{.of = give("mira", {{"gold", 5}}).transaction});
  const auto open_line = export_lines(*economy).at(0);
  const auto line = close("mira");
  EXPECT_EQ(without_ids({line}), without_ids({open_line}));

  EXPECT_EQ(send("mira", grant{{{"gold", 1}}}).error, error_code::account_closed);
  EXPECT_EQ(notify("r").error, error_code::account_closed);
  wait(24h);
  EXPECT_EQ(close("mira"), line);
  EXPECT_EQ(holdings("mira"), amounts{});
  EXPECT_TRUE(in_yen().moved == (books::paid_total{-200, -1500}));
  const std::vector<std::string> gone{R"({"account":"mira","closed":true,"balances":{}})"};
  EXPECT_EQ(export_lines(*economy), gone);
  EXPECT_EQ(export_lines(*economy, {.is_closing = true}), gone);
}

TEST_F(Migration, APlayerWhoReturnsHasTheirReceiptsAgain) {
  pay_for("mira", "r");
  auto line = export_lines(*economy).at(0);
  line.replace(line.find("mira"), 4, "back");
  EXPECT_EQ(send(parts_to_import(*economy, line).at(0)).error, error_code::source_taken);
  close("mira");
  bring(line);
  EXPECT_EQ(notify("r").account, "back");
}

TEST_F(Migration, NobodyElseCanSendItsOps) {
  EXPECT_EQ(send("a", move_in{}).error, error_code::bad_request);
  EXPECT_EQ(send("a", move_out{}).error, error_code::bad_request);
}

TEST_F(Migration, AMovedGameAnswersAsTheOldOneDoes) {
  int chargebacks = 0;
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    open(workload::catalog_with_a_season());
    workload players{seed, 4};
    if (seed % 2 == 0) players.with_a_season();
    std::vector<request> stored;
    std::set<std::string> in_carts;
    for (int count = 0; count < 300; ++count, wait(50ms)) {
      const auto asked = players.next();
      const auto reply = send(asked);
      players.observe(asked, reply);
      if (!asked.key.empty() && !reply.transaction.empty()) stored.push_back(asked);
      for (const auto& step : economy::steps_in(asked)) in_carts.emplace(economy::deal_names_of(step).source);
    }
    const auto lines = export_lines(*economy);
    const auto old = std::move(economy);
    open(workload::catalog_with_a_season());
    import_lines(*economy, lines);
    // A closed account's refusals stay behind, and are refused again.
    for (const auto& asked : stored)
      EXPECT_EQ(send(asked).error, old->submit(asked).get().error) << asked.key;
    for (int number = 0; number < 48; ++number) {
      const std::array<std::optional<amount>, 4> totals{1, std::nullopt, 0, std::nullopt};
      const chargeback said{"source-" + std::to_string(1 + number % 12), now.load() + 1s * number,
                            totals.at(static_cast<std::size_t>(number / 12))};
      if (in_carts.contains(said.source)) continue;
      const auto here = send("", said);
      const auto there = old->submit({.op = said}).get();
      EXPECT_EQ(std::tie(here.error, here.account, here.changes, here.owed),
                std::tie(there.error, there.account, there.changes, there.owed))
          << said.source;
      chargebacks += here.changes.empty() ? 0 : 1;
    }
    audit_the_books();
  }
  EXPECT_GT(chargebacks, 10);
}

TEST_F(Migration, AChargebackFindsWhatAReversalRenewed) {
  pay_for("mira", "r", 1000, "bundle");
  notify("r");
  wait(std::chrono::days{400});
  notify("r", 0);
  notify("r", 300);
  move_all();
  EXPECT_EQ(notify("r").changes.at("coupon"), -7);
  EXPECT_EQ(holdings("mira").count("coupon"), 0);
}

TEST_F(Migration, AChargebackReleasesAnImportedHoldOfItsGoods) {
  pay_for("mira", "r", 1000, "bundle");
  succeed("mira", hold{.assets = {{"coupon", 10}}});
  give("mira", {{"coupon", 1}});
  succeed("mira", spend{{{"coupon", 1}}});
  move_all();
  EXPECT_EQ(notify("r").changes.at("coupon"), -10);
  EXPECT_EQ(owes("mira"), amounts{});
}

}  // namespace
}  // namespace bursar::test
