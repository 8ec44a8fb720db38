#include "tests/economy/money_fixture.hpp"

namespace bursar::test {
namespace {

using namespace std::chrono_literals;

class DryRun : public Money {
 protected:
  result preview(request asked) {
    asked.key.clear();
    asked.dry_run = true;
    return send(asked);
  }

  /// Without what only a stored write has.
  static result without_ids(result reply) {
    reply.dry_run = !std::exchange(reply.transaction, {}).empty();
    reply.key.clear();
    reply.batch.clear();
    for (auto* parts : {&reply.steps, &reply.sides}) {
      for (auto& each : *parts) each = without_ids(each);
    }
    return reply;
  }

  result expect_foreseen(const request& asked) {
    const auto rows = [&] { return to_json(send("mira", history{.include_refused = true})); };
    const auto before = rows();
    const auto foreseen = preview(asked);
    EXPECT_EQ(rows(), before);
    auto real = send(asked);
    EXPECT_EQ(to_json(foreseen), to_json(without_ids(real)));
    return real;
  }
};

TEST_F(DryRun, ItGivesTheResultOfTheWriteAndStoresNothing) {
  expect_foreseen(make("mira", grant{{{"gold", 1000}, {"ticket", 99}}}));
  expect_foreseen(make("mira", purchase{"sword"}));
  EXPECT_EQ(expect_foreseen(make("mira", purchase{"sword"})).error, error_code::insufficient);
  const auto held = expect_foreseen(make("mira", hold{{{"gold", 50}}}));
  expect_foreseen(make("mira", capture{held.transaction, "jun", {{"gold", 20}}}));
  expect_foreseen(
      make("mira", batch{{{.op = check{{{"gold", 1}}}}, {.account = "jun", .op = spend{{{"gold", 1}}}}}}));
  expect_foreseen(make("mira", reward{"gem_pack", "r", 1, payment{"JPY", 1000, "apple"}}));
  expect_foreseen(make("", chargeback{"r", now.load(), 400}));
  expect_foreseen(make("mira", freeze{}));
}

TEST_F(DryRun, TheRefundOfAScamShowsEachAccountAndWhatIsMissing) {
  give("mira", {{"gold", 50}});
  const auto blade = forge("jun").id;
  const auto sale = send("mira", transfer{{{"mira", "jun", {{"gold", 50}}}, {"jun", "mira", {}, {{blade}}}}});
  send("mira", transfer{{{"mira", "fence", {}, {{blade}}}}});
  const auto undone = expect_foreseen(forced("jun", refund{.of = sale.transaction, .partial = true}));
  EXPECT_EQ(undone.changes, (amounts{{"gold", -50}}));
  const auto& theirs = undone.sides.at(0);
  EXPECT_EQ(std::tie(theirs.account, theirs.changes, theirs.shortfall, theirs.owed),
            std::tuple("mira", amounts{{"gold", 50}}, amounts{{"blade", 1}}, amounts{}));
}

TEST_F(DryRun, ItUsesNoKeyAndTellsOfOneThatIsUsed) {
  auto asked = make("mira", grant{.new_items = {{"blade"}}});
  asked.dry_run = true;
  EXPECT_EQ(send(asked).items.at(0).id, "");
  asked.dry_run = false;
  EXPECT_FALSE(send(asked).replayed);
  asked.dry_run = true;
  const auto again = send(asked);
  EXPECT_EQ(std::tie(again.replayed, again.dry_run, again.transaction), std::tuple(true, true, ""));
}

TEST_F(DryRun, BetweenWritesItSeesTheEarlierAndLeavesNothingToTheLater) {
  const request trial{.account = "mira", .op = spend{{{"gold", 5}}}, .dry_run = true};
  const auto results =
      send_all({make("mira", grant{{{"gold", 5}}}), trial, trial, make("mira", spend{{{"gold", 5}}}), trial});
  EXPECT_EQ(count(results, error_code::none), 4);
  EXPECT_EQ(results.back().error, error_code::insufficient);
}

TEST_F(DryRun, ItShowsNoRollAndMovesNoPity) {
  open(sample_catalog());
  give("mira", {{"gems_free", 300}});
  for (const operation& op :
       {operation{purchase{"ten_pull"}}, operation{batch{{{.op = purchase{"ten_pull"}}}}}}) {
    const auto foreseen = preview(make("mira", op));
    EXPECT_EQ(foreseen.changes, (amounts{{"gems_free", -100}}));
    EXPECT_EQ(to_json(foreseen).find("draws"), std::string::npos);
  }
  EXPECT_EQ(send("mira", odds{"banner"}).pity.at("limited"), 0);
  EXPECT_EQ(preview(make("mira", purchase{"ten_pull", 101})).error, error_code::bad_request);
}

TEST_F(DryRun, NeitherAReadNorOneStepTakesIt) {
  EXPECT_EQ(preview(make("mira", balance{})).error, error_code::bad_request);
  EXPECT_EQ(send("mira", batch{{{.op = grant{gems(1)}, .dry_run = true}}}).error, error_code::bad_request);
  EXPECT_EQ(holdings("mira"), amounts{});
}

TEST_F(DryRun, AHistoryCanShowWhatIsDueAndWhenItLapsed) {
  open(sample_catalog());
  give("mira", {{"coupon", 5}});
  send("mira", hold{{{"coupon", 2}}});
  const auto lapses = now.load() + 24h * 7;
  wait(24h * 30);
  const auto due = send("mira", history{.asset = "coupon", .include_due = true}).transactions.at(0).result;
  EXPECT_EQ(std::tie(due.op, due.dry_run, due.transaction), std::tuple("expire", true, ""));
  EXPECT_EQ(due.lapsed.at("coupon"), (std::vector<expiry>{{3, lapses}}));
  EXPECT_EQ(send("mira", holds{}).holds.at(0).lapsed.at("coupon"), (std::vector<expiry>{{2, lapses}}));
  EXPECT_EQ(send("mira", history{}).transactions.at(0).result.set_aside, (amounts{{"coupon", 2}}));
}

}  // namespace
}  // namespace bursar::test
