#include <gmock/gmock.h>

#include "tests/economy/hold_fixture.hpp"
#include "tests/support/process.hpp"

namespace bursar::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

TEST_F(Hold, FromItsTimeOnTheGoodsAreBackAndReadsWriteNothing) {
  const auto first = forge("mira");
  const auto second = forge("mira");
  const auto id = open({gold(70), {{first.id}}, 1min});
  wait(1min - 1ms);
  EXPECT_EQ(on_hold("mira").at("gold"), 70);
  wait(1ms);
  const auto read = send("mira", balance{});
  EXPECT_EQ(std::tie(read.balances, read.on_hold, read.version),
            std::tuple(amounts{{"blade", 2}, {"gold", 100}}, amounts{}, 4));
  const auto listed = items_of("mira", {.limit = 1});
  EXPECT_EQ(std::tuple(listed.size(), listed.at(0).id, listed.at(1).id), std::tuple(2U, first.id, second.id));
  EXPECT_THAT(ops_of("mira"), ElementsAre("grant", "grant", "grant", "hold"));

  auto asked = make("mira", spend{gold(100), {{first.id}}});
  asked.expected_version = read.version;
  const auto spent = send(asked);
  EXPECT_EQ(std::pair(spent.changes, spent.version), std::pair(amounts{{"blade", -1}, {"gold", -100}}, 6L));
  const auto lapse = send("mira", history{}).transactions.at(1);
  EXPECT_EQ(lapse.request, (request{.account = "mira", .op = release{id}}));
  EXPECT_EQ(lapse.result.changes, (amounts{{"blade", 1}, {"gold", 70}}));
  wait(-1h);
  EXPECT_EQ(send("mira", capture{id, "jun"}).error, error_code::hold_expired);
}

TEST_F(Hold, OnceACallerIsToldThatItLapsedNoSlowerClockEndsItOtherwise) {
  using ending = request (*)(const std::string&);
  for (const ending end : std::initializer_list<ending>{
           [](const std::string& id) {
             return request{.account = "mira", .op = capture{id, "jun"}};
           },
           [](const std::string& id) { return request{.account = "mira", .op = release{id}}; },
           [](const std::string& id) {
             return request{.account = "shop",
                            .op = batch{{{.account = "mira", .op = capture{.of = id, .spend = true}}}}};
           }}) {
    const auto id = open({gold(70), {}, 1min});
    wait(1min);
    const auto late = end(id);
    EXPECT_EQ(send(late.account, late.op).error, error_code::hold_expired);
    wait(-1s);
    EXPECT_EQ(send("mira", capture{id, "jun"}).error, error_code::hold_expired);
    EXPECT_EQ(send("mira", balance{}).balances, gold(100));
    wait(1s);
  }
}

TEST_F(Hold, ALapseThatIsToldIsWrittenHoweverManyCameBeforeIt) {
  give("mira", gold(2400));
  open_many(2499, {gold(1), {}, 1s});
  const auto id = open({gold(1), {}, 2s});
  wait(2s);
  EXPECT_EQ(send("mira", capture{id, "jun"}).error, error_code::hold_expired);
  wait(-1s);
  EXPECT_EQ(send("mira", capture{id, "jun"}).error, error_code::hold_expired);
}

TEST_F(Hold, EachLapsesAtItsOwnTimeWhicheverEndsFirst) {
  std::vector<std::string> ids;
  for (int minutes = 30; minutes >= 1; --minutes) ids.push_back(open({gold(1), {}, minutes * 1min}));
  open({gold(50)});
  std::vector<request> ends;
  for (int count = 0; count < 20; ++count, ids.pop_back()) ends.push_back(make("mira", release{ids.back()}));
  EXPECT_EQ(count(send_all(ends), error_code::none), 20);
  wait(20min);
  for (amount open = 10; open >= 0; --open, wait(1min)) {
    give("mira", {{"potion", 1}});
    EXPECT_EQ(on_hold("mira"), gold(50 + open));
  }
  EXPECT_EQ(send("mira", history{.limit = 2}).transactions.at(1).result.op, "release");
}

TEST_F(Hold, TimePassesInEachAccountOfAWriteAndIsNoStepOfABatch) {
  const auto paid = send("shop", batch{{{.account = "jun", .op = grant{gold(9)}}}});
  open({gold(100), {}, 1s});
  open({gold(9), {}, 1s}, "jun");
  wait(1s);
  const auto asked =
      make("mira", batch{{{.op = grant{{{"potion", 1}}}},
                          {.op = transfer{{{"mira", "sol", gold(100)}}}, .expected_version = 2},
                          {.account = "shop", .op = refund{paid.transaction}}}});
  const auto reply = send(asked);
  EXPECT_EQ(reply.changes, (amounts{{"gold", -100}, {"potion", 1}}));
  EXPECT_EQ(outcome_of(send(asked)), outcome_of(reply));
  EXPECT_THAT(ops_of("jun"), ElementsAre("grant", "hold", "release", "refund"));
  EXPECT_EQ(send("jun", history{}).transactions.at(1).result.batch, "");
}

TEST_F(Hold, AnAccountFarBehindTakesWritesAndGivesNoWrongAnswer) {
  give("mira", gold(4400));
  open_many(4500, {gold(1), {}, 1s});
  wait(1s);
  EXPECT_EQ(give("mira", {{"potion", 1}}).version, 4502 + 1000 + 1);
  EXPECT_TRUE(send("mira", spend{gold(2500)}).ok());
  const auto read = send("mira", balance{});
  EXPECT_EQ(std::pair(read.balances.at("gold"), read.on_hold), std::pair(2000L, amounts{}));
  EXPECT_EQ(send("mira", spend{gold(2001)}).details.held, 2000);
}

TEST_F(Hold, AnyNumberOfReadsWriteNothingAndLeaveTheNextWriteItsReleases) {
  open_many(20, {gold(1), {}, 1s});
  wait(1s);
  std::vector<request> requests(500, make("mira", balance{}));
  for (const auto& read : send_all(requests))
    EXPECT_EQ(std::pair(read.balances, read.version), std::pair(gold(100), 21L));
  requests.push_back(make("mira", grant{gold(1)}));
  const auto granted = send_all(requests).back();
  EXPECT_EQ(granted.version, 42) << granted.message;
}

TEST_F(Hold, RefusalsDontKeepAnAccountBehind) {
  give("mira", gold(1400));
  open_many(1500, {gold(1), {}, 1s});
  wait(1s);
  const spend lacking{{{"potion", 1}}};
  EXPECT_EQ(send("mira", lacking).version, 1502 + 1000);
  EXPECT_EQ(send("mira", lacking).version, 1502 + 1000);
}

TEST_F(Hold, NoReleaseComesBetweenTheStepsOfABatch) {
  const auto made = give("mira", {{"blade", 1000}}).items;
  const auto more = give("mira", {{"blade", 280}}).items;
  hold parcel{.lasts = 1h};
  for (const auto& some : {made, more}) {
    for (const auto& each : some) {
      parcel.items.push_back({each.id});
      if (parcel.items.size() == 64) open(std::exchange(parcel, {.lasts = 1h}));
    }
  }
  wait(1h);
  const request step{.op = grant{gold(1)}, .expected_version = 23};
  const auto steps = send("mira", batch{{step, step}}).steps;
  EXPECT_EQ(std::pair(steps.at(0).version, steps.at(1).version), std::pair(23L + 16 + 1, 23L + 16 + 2));
}

TEST_F(Hold, HoldsThatLapseAsFastAsLoadsBringThemStallNoWrite) {
  // Once it runs, each look at the clock lets two more lapse.
  std::atomic<bool> runs = false;
  std::atomic<int> looks = 0;
  reopen([&](settings& chosen) {
    chosen.sweep_holds = false;
    chosen.clock = [&] { return now.load() + (runs ? ++looks * 2s : 0s); };
  });
  give("mira", gold(100));
  for (int seconds = 1; seconds <= 100; ++seconds) open({gold(1), {}, seconds * 1s});
  runs = true;
  EXPECT_EQ(give("mira", {{"potion", 1}}).version, 101 + 4 + 1);
  economy.reset();
}

TEST_F(Hold, AClockThatThrowsAnythingStopsNeitherTheAccountNorTheSweeper) {
  struct host_fault {};
  std::atomic<bool> broken = false;
  std::atomic<bool> sweeper_met_it = false;
  reopen([&](settings& chosen) {
    chosen.clock = [&] { return broken ? throw host_fault{} : now.load(); };
    chosen.log = [&](log_level, std::string_view line) {
      if (line.find("lapsed holds failed: the clock failed") != std::string_view::npos) sweeper_met_it = true;
    };
  });
  give("mira", gold(5));
  open({gold(5), {}, 1h});
  broken = true;
  EXPECT_EQ(send("mira", grant{gold(1)}).status, status::unavailable);
  EXPECT_TRUE(eventually([&] { return sweeper_met_it.load(); }));
  wait(1h);
  broken = false;
  EXPECT_TRUE(eventually([&] { return ops_of("mira").size() == 3; }));
  economy.reset();
}

TEST_F(Hold, TheSweeperReleasesWhatNobodyTouchesAndAnEarlierVersionStillPasses) {
  reopen([](settings&) {});
  give("mira", gold(2500));
  give("jun", gold(5));
  open_many(2500, {gold(1), {}, 1h});
  open({gold(2), {}, 1h}, "jun");
  open({gold(2), {}, 1h}, "jun");
  open({gold(1), {}, 2h}, "jun");
  wait(1h);
  ASSERT_TRUE(eventually([&] {
    return send("mira", history{.limit = 1}).transactions.at(0).result.version == 5001 &&
           ops_of("jun").size() == 6;
  }));
  EXPECT_EQ(on_hold("jun"), gold(1));

  const auto spend_at = [&](std::int64_t version) {
    auto asked = make("jun", spend{gold(1)});
    asked.expected_version = version;
    return send(asked).error;
  };
  EXPECT_EQ(spend_at(3), error_code::version_changed);
  EXPECT_EQ(spend_at(7), error_code::version_changed);
  EXPECT_EQ(spend_at(4), error_code::none);
  EXPECT_EQ(spend_at(6), error_code::version_changed);
}

}  // namespace
}  // namespace bursar::test
