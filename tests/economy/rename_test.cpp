// Counts, claims and pity through `was`, and through a change of `counter`.
#include <random>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "tests/economy/moves_fixture.hpp"

namespace bursar::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Renames : public Moves {
 protected:
  Renames() { open(with("")); }

  static std::string with(std::string_view more) {
    return "assets.gold = {}\nassets.dust = {}\n" + std::string{more} + '\n';
  }

  void publish(std::string_view more) { economy->publish_catalog(with(more)); }

  void expect_refusal(std::string_view more, const char* words) {
    EXPECT_THAT([&] { publish(more); }, ThrowsMessage<error>(HasSubstr(words)));
  }

  static std::string pack(std::string_view id, std::string_view limit = R"(count = 1, per = "ever")",
                          std::string_view more = "") {
    return fmt::format("offers.{} = {{ price = {{}}, grants.gold = 1, limit = {{ {} }}{} }}\n", id, limit,
                       more);
  }

  /// Its rare entry comes only by pity.
  static std::string banner(std::string_view id, std::string_view rule = "", std::string_view more = "") {
    return fmt::format(R"(offers.pull_{0} = {{ price = {{}}, draws.{0} = 1 }}
      tables.{0} = {{ entries = {{ rare.weight = 1, dust.weight = 9_999_999_999 }}, pity = [{{ entry = "rare", hard = 10{1} }}]{2} }}
    )",
                       id, rule, more);
  }

  amount left(const std::string& account, const std::string& offer) {
    return send(account, shop{}).offers.at(offer).limit_left.value();
  }

  amount count_of(const std::string& account, const std::string& table) {
    return send(account, odds{table}).pity.begin()->second;
  }
};

TEST_F(Renames, AOnceEverOfferStaysBoughtThroughTwoRenamesAndBack) {
  publish(pack("a"));
  succeed("mira", purchase{"a"});
  publish(pack("b", R"(count = 1, per = "ever")", R"(, was = "a")"));
  EXPECT_EQ(buy("mira", "b").error, error_code::limit_reached);
  succeed("noah", purchase{"b"});
  publish(pack("c", R"(count = 1, per = "ever")", R"(, was = "b")"));
  publish(pack("c"));
  succeed("uma", purchase{"c"});
  publish(pack("a"));
  for (const auto* account : {"mira", "noah", "uma"})
    EXPECT_EQ(buy(account, "a").error, error_code::limit_reached) << account;
  succeed("new", purchase{"a"});
}

TEST_F(Renames, OneWithoutWasIsRefusedAndAnEmptyWasStartsAfresh) {
  const std::string rewards = R"(rewards.daily = { grants.gold = 1, every = "day" }
                                 rewards.win = { grants.gold = 2 }
                                 )";
  publish(pack("a") + rewards + banner("old"));
  succeed("mira", purchase{"a"});
  expect_refusal(pack("b") + rewards + banner("old"), R"(offer "b" has the terms of "a")");
  expect_refusal(pack("a") + rewards + banner("next"), R"(table "next" has the terms of "old")");
  for (const auto* id : {"daily", "win"})
    expect_refusal(pack("a") + absl::StrReplaceAll(rewards, {{id, "other"}}) + banner("old"),
                   R"(reward "other")");
  publish(pack("b", R"(count = 1, per = "ever")", R"(, was = "")"));
  succeed("mira", purchase{"b"});
}

TEST_F(Renames, OneThatLosesNoCountNeedsNoWas) {
  const auto shared = R"(count = 1, per = "ever", counter = "once")";
  publish(pack("a", shared) + banner("old", R"(, counter = "limited")"));
  succeed("mira", purchase{"a"});
  publish(pack("b", shared) + banner("next", R"(, counter = "limited")"));
  EXPECT_EQ(left("mira", "b"), 0);
}

TEST_F(Renames, AWasMustNameOneThatAVersionHadAndThatIsGone) {
  const auto once = R"(count = 1, per = "ever")";
  publish(pack("a") + pack("kept"));
  succeed("mira", purchase{"a"});
  expect_refusal(pack("b", once, R"(, was = "typo")"), "no version has had that offer");
  expect_refusal(pack("a") + pack("b", once, R"(, was = "a")"), "still in the catalog");
  expect_refusal(pack("b", once, R"(, was = "a")") + pack("c", once, R"(, was = "a")"),
                 "only one can take over");
  expect_refusal(pack("kept", once, R"(, was = "a")"), "counts of its own");
  publish("");
  publish(pack("b", once, R"(, was = "a")"));
  EXPECT_EQ(left("mira", "b"), 0);
  expect_refusal(pack("a") + pack("b"), "would both have the counts");
}

TEST_F(Renames, CountsWaitThroughAVersionThatLacksThem) {
  const auto once = R"(count = 1, per = "ever")";
  publish(pack("a") + pack("p") + banner("t"));
  succeed("mira", purchase{"p"});
  succeed("mira", purchase{"pull_t", 9});
  publish(pack("b", once, R"(, was = "a")") + banner("u", "", R"(, was = "t")") +
          R"(offers.q = { price = {}, grants.dust = 1, was = "p" })");
  succeed("mira", purchase{"b"});
  succeed("mira", purchase{"pull_u", 3});
  publish(pack("q"));
  publish(pack("a") + pack("q") + banner("t"));
  EXPECT_EQ(left("mira", "a") + left("mira", "q"), 0);
  EXPECT_EQ(count_of("mira", "t"), 2);
}

TEST_F(Renames, AnIdThatWasRenamedCantTakeAnothersCounts) {
  publish("rewards = { x.grants.gold = 1, y.grants.gold = 2 }");
  publish(R"(rewards = { z = { grants.gold = 1, was = "x" }, y.grants.gold = 2 })");
  expect_refusal(R"(rewards = { z.grants.gold = 1, x = { grants.gold = 2, was = "y" } })",
                 "counts of its own");
}

TEST_F(Renames, AResetLeavesTheOffersThatOnceSharedItsCount) {
  const auto shared = R"(count = 1, per = "ever", counter = "c")";
  publish(pack("a", shared) + pack("b", shared));
  succeed("mira", purchase{"a"});
  publish(pack("a") + pack("b"));
  succeed("mira", reset{.offer = "a"});
  const auto lines = export_lines(*economy);
  succeed("mira", purchase{"a"});
  EXPECT_EQ(left("mira", "a") + left("mira", "b"), 0);
  audit_the_books();
  open(with(pack("a") + pack("b")));
  import_lines(*economy, lines);
  EXPECT_EQ(std::pair(left("mira", "a"), left("mira", "b")), std::pair(amount{1}, amount{0}));
}

TEST_F(Renames, AFileFromEitherSideOfARenameIsImportedWithItsClaims) {
  const auto before = pack("a") + "rewards.q.grants.gold = 1";
  const auto renamed = pack("b", R"(count = 1, per = "ever")", R"(, was = "a")") +
                       R"(rewards.r = { grants.gold = 1, was = "q" })";
  publish(before);
  succeed("mira", purchase{"a"});
  succeed("mira", reward{"q", "quest"});
  const auto old_lines = export_lines(*economy);
  publish(renamed);
  for (const auto& [lines, world] :
       {std::pair{old_lines, renamed}, {export_lines(*economy), pack("b") + "rewards.r.grants.gold = 1"}}) {
    open(with(world));
    import_lines(*economy, lines);
    EXPECT_TRUE(succeed("mira", reward{"r", "quest"}).replayed);
    EXPECT_EQ(left("mira", "b"), 0);
  }
}

TEST_F(Renames, AStockKeepsItsSalesAndARefundRestoresThem) {
  const auto stocked = [](const char* id, const char* more) {
    return pack(id, R"(count = 2, per = "day")",
                std::string{R"(, stock = { count = 3, per = "day" })"} + more);
  };
  publish(stocked("a", ""));
  const auto sale = succeed("mira", purchase{"a", 2});
  publish(stocked("b", R"(, was = "a")"));
  EXPECT_EQ(buy("noah", "b", 2).error, error_code::sold_out);
  succeed("mira", refund{.of = sale.transaction, .restore = true});
  EXPECT_EQ(left("mira", "b"), 2);
  succeed("noah", purchase{"b", 2});
  EXPECT_EQ(send("mira", shop{}).offers.at("b").stock_left, 1);
}

TEST_F(Renames, ADurationGoesOnFromTheFirstPurchaseUnderTheOldId) {
  const auto limit = R"(count = 2, per = "3h")";
  publish(pack("a", limit));
  const auto began = succeed("mira", purchase{"a"}).time;
  wait(2h);
  publish(pack("b", limit, R"(, was = "a")"));
  succeed("mira", purchase{"b"});
  EXPECT_EQ(buy("mira", "b").details.resets_at, began + 3h);
  wait(1h);
  EXPECT_EQ(left("mira", "b"), 2);
}

TEST_F(Renames, ClaimsOfEachKindReplay) {
  const auto rewards = [](const char* end, bool has_was) {
    std::string toml;
    for (const auto& [id, kind] :
         {std::pair{"daily", R"(, every = "day")"}, {"win", ""}, {"pack", ", exclusive = true"}})
      toml += fmt::format("rewards.{}{} = {{ grants.gold = 1{}{} }}\n", id, end, kind,
                          has_was ? fmt::format(R"(, was = "{}")", id) : "");
    return toml;
  };
  publish(rewards("", false));
  const std::vector<reward> claims{{"daily"}, {"win", "match-1"}, {"pack", "receipt-1"}};
  for (const auto& each : claims) succeed("guest", each);
  publish(rewards("_2", true));
  const auto expect_replays = [&](const char* account) {
    for (auto each : claims) {
      each.reward += "_2";
      EXPECT_TRUE(succeed(account, each).replayed) << each.reward;
      EXPECT_TRUE(succeed(account, lookup{.reward = each.reward, .source = each.source}).found())
          << each.reward;
    }
  };
  expect_replays("guest");
  link();
  expect_replays("main");
  EXPECT_TRUE(send("main", shop{}).rewards.at("daily_2").claimed);
  succeed("main", reset{.reward = "daily_2"});
  succeed("main", reward{"daily_2"});
  succeed("main", reward{"win_2", "match-2"});
  publish(rewards("", false));
  EXPECT_TRUE(succeed("main", reward{"daily"}).replayed);
  EXPECT_TRUE(succeed("main", reward{"win", "match-2"}).replayed);
  EXPECT_EQ(has("main", "gold"), 5);
  expect_refusal(R"(rewards.other = { grants.gold = 1, was = "daily" })", "can't become plain");
}

TEST_F(Renames, ATableKeepsItsPityAndItsEntryComesOnTime) {
  publish(banner("old"));
  succeed("mira", purchase{"pull_old", 7});
  publish(banner("next", "", R"(, was = "old")"));
  EXPECT_EQ(send("mira", odds{"next"}).pity, (amounts{{"next.rare", 7}}));
  EXPECT_EQ(succeed("mira", purchase{"pull_next", 3}).draws.at(2).entries.front(), "rare");
  publish(banner("old"));
  EXPECT_EQ(count_of("mira", "old"), 0);
}

TEST_F(Renames, PityOfAnEntryThatIsRenamedGoesOn) {
  publish(banner("t"));
  succeed("mira", purchase{"pull_t", 7});
  publish(absl::StrReplaceAll(banner("t"), {{"rare", "hero"}}));
  EXPECT_EQ(send("mira", odds{"t"}).pity, (amounts{{"t.hero", 7}}));
}

TEST_F(Renames, PityThatIsJoinedIsTheHigherAndPityThatIsSplitIsCopied) {
  const auto* shared = R"(, counter = "both")";
  publish(banner("a") + banner("b"));
  succeed("mira", purchase{"pull_a", 3});
  succeed("mira", purchase{"pull_b", 5});
  publish(banner("a", shared) + banner("b", shared));
  succeed("mira", purchase{"pull_a"});
  EXPECT_EQ(count_of("mira", "b"), 6);
  publish(banner("a", shared) + banner("b"));
  succeed("mira", purchase{"pull_a", 2});
  EXPECT_EQ(count_of("mira", "a"), 8);
  EXPECT_EQ(count_of("mira", "b"), 6);
  succeed("mira", reset{.counter = "b.rare"});
  EXPECT_EQ(count_of("mira", "b"), 0);
  EXPECT_EQ(count_of("mira", "a"), 8);
  publish(banner("a", R"(, counter = "season_2")", R"(, was = "")"));
  EXPECT_EQ(count_of("mira", "a"), 0);
}

TEST_F(Renames, AMergeAndAMoveCarryCountsOfEitherName) {
  const auto five = R"(count = 5, per = "ever")";
  const auto renamed = pack("b", five, R"(, was = "a")") + banner("next", "", R"(, was = "old")");
  publish(pack("a", five) + banner("old"));
  succeed("guest", purchase{"a", 2});
  succeed("guest", purchase{"pull_old", 6});
  publish(renamed);
  succeed("main", purchase{"b"});
  succeed("main", purchase{"pull_next", 2});
  link();
  const auto lines = export_lines(*economy);
  for (const auto& next_world : {std::string{}, renamed, pack("b", five) + banner("next")}) {
    if (!next_world.empty()) {
      audit_the_books();
      open(with(next_world));
      import_lines(*economy, lines);
    }
    EXPECT_EQ(left("main", "b"), 2);
    EXPECT_EQ(count_of("main", "next"), 6);
  }
  succeed("main", reset{.offer = "b"});
  EXPECT_EQ(left("main", "b"), 5);
}

/// The model keeps, for each offer, the set of purchases that count towards it.
TEST_F(Renames, HoweverCountersChangeEachPurchaseCountsOnceWhereItsOffersGo) {
  constexpr amount limit = 1000;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    open(with(""));
    std::mt19937_64 random{seed};
    std::map<std::string, std::set<int>> counted;
    std::array<std::string, 4> counters;
    const auto name = [&](std::size_t offer) {
      return counters.at(offer).empty() ? std::to_string(offer) : counters.at(offer);
    };
    for (int step = 0; step < 20; ++step) {
      const auto before = counted;
      std::string toml;
      for (std::size_t offer = 0; offer < counters.size(); ++offer) {
        const auto old_name = name(offer);
        if (random() % 3 == 0) counters.at(offer) = std::array{"", "x", "y"}.at(random() % 3);
        if (const auto* sales = economy::find(before, old_name))
          counted[name(offer)].insert(sales->begin(), sales->end());
        const auto shared =
            counters.at(offer).empty() ? "" : fmt::format(R"(, counter = "{}")", counters.at(offer));
        toml += pack(std::to_string(offer), fmt::format(R"(count = {}, per = "ever"{})", limit, shared));
      }
      publish(toml);
      const auto bought = random() % counters.size();
      succeed("mira", purchase{std::to_string(bought)});
      counted[name(bought)].insert(step);
      for (std::size_t offer = 0; offer < counters.size(); ++offer)
        ASSERT_EQ(left("mira", std::to_string(offer)), limit - std::ssize(counted[name(offer)]))
            << seed << ' ' << step;
    }
  }
}

}  // namespace
}  // namespace bursar::test
