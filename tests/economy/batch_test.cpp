#include <set>
#include <span>

#include <gmock/gmock.h>

#include "tests/support/game.hpp"

namespace bursar::test {
namespace {

using testing::HasSubstr;

request step(operation op, std::string account = {}) {
  return {.account = std::move(account), .op = std::move(op)};
}

request gold_for(std::string account, amount units = 1) {
  return step(grant{{{"gold", units}}}, std::move(account));
}

using Batch = Game;

TEST_F(Batch, EachStepSeesThoseBeforeIt) {
  const auto asked = make("mira", batch{{gold_for("", 800), step(purchase{"sword"})}});
  const auto reply = send(asked);
  EXPECT_EQ(reply.changes, (amounts{{"gold", 100}, {"sword", 1}}));
  EXPECT_EQ(reply.balances, holdings("mira"));
  EXPECT_EQ(reply.version, 2);

  const auto stored = send("mira", history{.include_refused = true}).transactions;
  ASSERT_EQ(stored.size(), 2U);
  ASSERT_EQ(reply.steps.size(), 2U);
  EXPECT_EQ(to_json(stored[1].result), to_json(reply.steps[0]));
  EXPECT_EQ(to_json(stored[0].result), to_json(reply.steps[1]));
  EXPECT_EQ(stored[0].result.op, "purchase");
  EXPECT_EQ(stored[0].result.batch, reply.transaction);

  EXPECT_TRUE(send(asked).replayed);
  EXPECT_EQ(outcome_of(send(asked)), outcome_of(reply));
  const auto found = send({.account = "mira", .key = asked.key, .op = lookup{}}).transactions.at(0);
  EXPECT_EQ(to_json(found.result), to_json(reply));
  EXPECT_EQ(found.request, asked);
}

TEST_F(Batch, ARefusalLeavesNothingInTheLimitsTheStockOrTheClaims) {
  const std::vector steps{step(reward{"gem_pack", "receipt"}), step(reward{"daily_login"}),
                          step(purchase{"daily_deal"}), step(purchase{"founder_cape"}),
                          step(spend{{{"gold", 5}}}, "jun")};
  const auto asked = make("mira", batch{steps});
  const auto reply = send(asked);
  EXPECT_EQ(reply.error, error_code::insufficient);
  EXPECT_EQ(reply.details,
            (refusal_details{.account = "jun", .asset = "gold", .needed = 5, .held = 0, .step = 4}));
  EXPECT_EQ(holdings("mira"), amounts{});
  const auto shown = send("mira", shop{});
  EXPECT_EQ(shown.offers.at("daily_deal").limit_left, 1);
  EXPECT_EQ(shown.offers.at("founder_cape").stock_left, 1000);
  EXPECT_FALSE(shown.rewards.at("daily_login").claimed);
  EXPECT_FALSE(send("", lookup{.source = "receipt"}).found());

  give("jun", {{"gold", 5}});
  EXPECT_EQ(outcome_of(send(asked)), outcome_of(reply));
  EXPECT_TRUE(send("mira", batch{steps}).ok());
}

TEST_F(Batch, PaysFortyPlayersWithFortyIdsAndEachClaimReplays) {
  batch raid;
  for (int player = 0; player < 40; ++player)
    raid.steps.push_back(step(reward{"match_win", "raid-1"}, std::to_string(player)));
  const auto paid = send("raids", raid);
  EXPECT_EQ(std::tie(paid.version, paid.changes), std::tuple(0, amounts{}));
  std::set<std::string> ids{paid.transaction};
  for (const auto& each : paid.steps) {
    ids.insert(each.transaction);
    const auto alone = send(each.account, reward{"match_win", "raid-1"});
    EXPECT_TRUE(alone.replayed);
    EXPECT_EQ(outcome_of(alone), outcome_of(each));
  }
  EXPECT_EQ(ids.size(), 41U);
  const auto again = send("raids", raid);
  EXPECT_EQ(again.error, error_code::already_claimed);
  EXPECT_EQ(again.details.transaction, paid.steps.at(0).transaction);
}

TEST_F(Batch, AClaimedRewardRefusesBeforeAllElse) {
  send("mira", reward{"daily_login"});
  auto outdated = step(reward{"daily_login"});
  outdated.expected_version = 0;
  EXPECT_EQ(send("mira", batch{{outdated}}).error, error_code::already_claimed);
  const auto twice = send("jun", batch{{step(reward{"daily_login"}), step(reward{"daily_login"})}});
  EXPECT_EQ(twice.error, error_code::already_claimed);
  EXPECT_EQ(twice.details, (refusal_details{.account = "jun", .step = 1}));
}

TEST_F(Batch, ASellerPaysTheFeeOutOfTheProceeds) {
  give("buyer", {{"gold", 1000}});
  give("seller", {{"potion", 5}});
  auto fee = step(spend{{{"gold", 50}}}, "seller");
  fee.reason = "market fee";
  auto asked = make(
      "buyer",
      batch{{step(transfer{{{"buyer", "seller", {{"gold", 1000}}}, {"seller", "buyer", {{"potion", 5}}}}}),
             fee}});
  asked.reason = "lot 7";
  const auto reply = send(asked);
  EXPECT_EQ(reply.changes, (amounts{{"gold", -1000}, {"potion", 5}}));
  EXPECT_EQ(holdings("seller"), (amounts{{"gold", 950}}));
  const auto stored = send("seller", history{}).transactions;
  EXPECT_EQ(stored.at(0).request.reason, "market fee");
  EXPECT_EQ(stored.at(1).request.reason, "lot 7");
  EXPECT_EQ(stored.at(1).result.batch, reply.transaction);
}

TEST_F(Batch, AResendMayDifferInFreeTextAndInWhatItSpellsOut) {
  auto asked = make("mira", batch{{gold_for("")}});
  send(asked);
  auto& only = std::get<batch>(asked.op).steps.at(0);
  only.account = "mira";
  only.reason = "again";
  EXPECT_TRUE(send(asked).replayed);
  only.account = "jun";
  EXPECT_EQ(send(asked).status, status::conflict);
}

TEST_F(Batch, ExpectedVersionsAreThoseBeforeIt) {
  auto guarded = gold_for("");
  guarded.expected_version = 0;
  auto asked = make("mira", batch{{guarded, guarded}});
  asked.expected_version = 0;
  EXPECT_EQ(send(asked).version, 2);
  asked = make("mira", batch{{gold_for("jun")}});
  asked.expected_version = 0;
  EXPECT_EQ(send(asked).details, (refusal_details{.account = "mira", .version = 2}));
  EXPECT_EQ(holdings("jun"), amounts{});
}

TEST_F(Batch, AStepsFreezeComesBeforeItsOwnVersion) {
  give("mira", {{"gold", 5}});
  send({.account = "mira", .key = "f", .op = freeze{}, .reason = "a test", .operator_name = "support"});
  auto asked = make("mira", batch{{step(spend{{{"gold", 1}}}, "")}});
  asked.expected_version = 0;
  EXPECT_EQ(send(asked).error, error_code::frozen);
}

TEST_F(Batch, ACheckChangesNothing) {
  give("jun", {{"gems_paid", 5}});
  const auto asked = make("mira", batch{{step(check{{{"gems", 5}}}, "jun"), gold_for("")}});
  const auto reply = send(asked);
  EXPECT_EQ(to_json(reply.steps.at(0)), R"({"status":"ok","op":"check","account":"jun"})");
  EXPECT_EQ(outcome_of(send(asked)), outcome_of(reply));
  EXPECT_EQ(send("jun", history{.include_refused = true}).transactions.size(), 1U);
  EXPECT_EQ(send("mira", batch{{gold_for(""), step(check{{{"gold", 3}}})}}).details.held, 2);
}

TEST_F(Batch, StepsInheritAllButForce) {
  send("jun", freeze{});
  auto fine = step(spend{{{"gold", 1}}}, "jun");
  request asked{"mira", "first", batch{{step(adjust{{{"gold", 1}}}, "jun"), fine}}, "ticket 7", "support"};
  asked.force = true;
  EXPECT_EQ(send(asked).error, error_code::frozen);
  asked.key = "second";
  std::get<batch>(asked.op).steps.at(1).force = true;
  EXPECT_TRUE(send(asked).ok());
}

TEST_F(Batch, OneThatIsInvalidLeavesItsKeyFree) {
  const auto gold = gold_for("");
  auto keyed = gold;
  keyed.key = "k";
  auto wordy = gold;
  wordy.metadata = {{"text", std::string(1000, 'x')}};
  batch crowd;
  for (int player = 0; player < 65; ++player) crowd.steps.push_back(gold_for(std::to_string(player)));
  for (const auto& [steps, message] : std::vector<std::pair<std::vector<request>, const char*>>{
           {{}, "1 to 128 steps"},
           {std::vector(129, gold), "1 to 128 steps"},
           {crowd.steps, "more than 64 accounts"},
           {std::vector(70, wordy), "64 KiB"},
           {{gold, keyed}, "step 1: a step takes no key"},
           {{step(batch{{gold}})}, "step 0: batch can't be a step"},
           {{step(balance{})}, "step 0: balance can't be a step"},
           {{step(check{{{"gold", 1}}})}, "checks alone"},
           {{gold, step(check{})}, "step 1: check needs"},
           {{step(freeze{})}, "step 0: operator is missing"},
           {{step(spend{{{"gold", 1}}}), step(purchase{"wand"})},
            "step 1: catalog version 1 has no offer"}}) {
    const auto reply = send({"mira", "k", batch{steps}});
    EXPECT_EQ(reply.status, status::invalid) << message;
    EXPECT_THAT(reply.message, HasSubstr(message));
  }
  EXPECT_EQ(send({"mira", "k", check{{{"gold", 1}}}}).message, "check can only be a step of a batch");
  crowd.steps.pop_back();
  EXPECT_TRUE(send({"mira", "k", crowd}).ok());
  EXPECT_EQ(send("mira", batch{std::vector(128, gold)}).version, 128);
}

TEST_F(Batch, AHistoryPagesPastTheRowsOfBatches) {
  give("raids", {{"gold", 1}});
  std::vector<request> raids;
  raids.reserve(4200);
  for (int raid = 0; raid < 4200; ++raid) raids.push_back(make("raids", batch{{gold_for("mira")}}));
  for (std::span rest{raids}; !rest.empty(); rest = rest.subspan(300)) {
    ASSERT_EQ(count(send_all({rest.begin(), rest.begin() + 300}), error_code::none), 300);
  }
  EXPECT_EQ(send("raids", history{}).transactions.size(), 1U);
  const auto first = send("raids", history{.include_refused = true});
  EXPECT_TRUE(first.transactions.empty());
  const auto second = send("raids", history{.before = first.next.value(), .include_refused = true});
  EXPECT_EQ(second.transactions.size(), 1U);
  EXPECT_EQ(second.next, std::nullopt);
}

using BatchRefund = Game;

TEST_F(BatchRefund, UndoesTheStepsThatStandLastFirst) {
  const auto made = send("mira", batch{{gold_for("", 800), gold_for("jun", 5), step(check{{{"gold", 1}}}),
                                        gold_for("ari", 7), step(purchase{"sword"})}});
  EXPECT_TRUE(send("ari", refund{made.steps.at(3).transaction}).ok());
  const auto asked = make("mira", refund{made.transaction});
  const auto undone = send(asked);
  ASSERT_EQ(undone.steps.size(), 3U) << undone.message;
  EXPECT_EQ(undone.steps[1].changes, (amounts{{"gold", -5}}));
  EXPECT_EQ(undone.steps[1].batch, undone.transaction);
  EXPECT_EQ(undone.changes, (amounts{{"gold", -100}, {"sword", -1}}));
  for (const auto* account : {"mira", "jun", "ari"}) EXPECT_EQ(holdings(account), amounts{});
  EXPECT_EQ(outcome_of(send(asked)), outcome_of(undone));
  EXPECT_EQ(send("mira", refund{made.transaction}).details.transaction, undone.transaction);
  EXPECT_EQ(send("jun", refund{made.steps.at(1).transaction}).error, error_code::already_refunded);
  EXPECT_EQ(send("mira", refund{undone.transaction}).error, error_code::not_refundable);
}

TEST_F(BatchRefund, IsAllOrNoneWithEachStepsOwnOptions) {
  const auto made = send("mira", batch{{gold_for("jun", 5), gold_for("", 9)}});
  send("jun", spend{{{"gold", 2}}});
  EXPECT_EQ(send("mira", refund{made.transaction}).details.step, 0);
  EXPECT_EQ(holdings("mira"), (amounts{{"gold", 9}}));
  EXPECT_EQ(send("mira", refund{made.transaction, true}).steps.at(1).shortfall, (amounts{{"gold", 2}}));

  const auto gift = send("mira", batch{{gold_for(""), step(transfer{{{"mira", "jun", {{"gold", 1}}}}})}});
  EXPECT_EQ(send("mira", refund{gift.transaction}).error, error_code::not_refundable);
}

TEST_F(BatchRefund, MayItselfBeAStep) {
  const batch largest{std::vector(128, gold_for("jun"))};
  batch undoing;
  for (int times = 0; times < 3; ++times)
    undoing.steps.push_back(step(refund{send("mira", largest).transaction}));
  EXPECT_EQ(send("mira", undoing).message, "step 2: one request refunds at most 256 steps");
  undoing.steps.pop_back();
  const auto asked = make("mira", undoing);
  const auto reply = send(asked);
  EXPECT_EQ(reply.steps.at(1).steps.at(127).balances, (amounts{{"gold", 128}}));
  EXPECT_EQ(outcome_of(send(asked)), outcome_of(reply));
}

}  // namespace
}  // namespace bursar::test
