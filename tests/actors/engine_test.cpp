#include <latch>

#include <prometheus/registry.h>

#include "tests/support/game.hpp"
#include "tests/support/process.hpp"
#include "tests/support/server.hpp"

namespace bursar::test {
namespace {

using namespace std::chrono_literals;

class Engine : public Game {
 protected:
  std::vector<request> grants(int requests, int accounts) {
    std::vector<request> made;
    made.reserve(static_cast<std::size_t>(requests));
    for (int count = 0; count < requests; ++count)
      made.push_back(make(std::to_string(count % accounts), grant{{{"gold", 1}}}));
    return made;
  }

  double gauge(const std::string& name) {
    for (const auto& family : registry->Collect()) {
      if (family.name == name) return family.metric.at(0).gauge.value;
    }
    return -1;
  }

  std::shared_ptr<prometheus::Registry> registry = std::make_shared<prometheus::Registry>();
};

TEST_F(Engine, PassivationUnderLoadLosesNothing) {
  reopen([&](settings& chosen) {
    chosen.registry = registry;
    chosen.max_resident_accounts = 2;
  });
  for (int wave = 0; wave < 5; ++wave) {
    EXPECT_EQ(count(send_all(grants(200, 20)), error_code::none), 200);
    EXPECT_TRUE(eventually([&] { return gauge("bursar_resident_accounts") == 2; }));
  }
  for (int account = 0; account < 20; ++account) EXPECT_EQ(holdings(std::to_string(account)).at("gold"), 50);
}

TEST_F(Engine, SeveralThreadsKeepEachAccountsOrder) {
  reopen([](settings& chosen) {
    chosen.threads = 4;
    chosen.max_resident_accounts = 5;
  });
  std::vector<request> requests;
  for (int round = 0; round < 300; ++round) {
    const auto giver = std::to_string(round % 20);
    const auto taker = std::to_string((round * 7 + 1) % 20);
    requests.push_back(make(giver, grant{{{"gold", 1}}}));
    requests.push_back(make(giver, transfer{{{giver, taker, {{"gold", 1}}}}}));
    requests.push_back(make(taker, spend{{{"gold", 1}}}));
  }
  EXPECT_EQ(count(send_all(requests), error_code::none), 900);
  for (int account = 0; account < 20; ++account) EXPECT_EQ(holdings(std::to_string(account)), amounts{});
}

TEST_F(Engine, AnIdleAccountLeavesMemoryAndComesBack) {
  reopen([&](settings& chosen) {
    chosen.registry = registry;
    chosen.idle_timeout = 100ms;
  });
  give("mira", {{"gold", 1}});
  EXPECT_TRUE(
      eventually([&] { return holdings("mira").size() == 1 && gauge("bursar_resident_accounts") == 1; }));
  EXPECT_TRUE(eventually([&] { return gauge("bursar_resident_accounts") == 0; }));
  EXPECT_EQ(send("mira", balance{.cached = true}).balances, (amounts{{"gold", 1}}));
}

TEST_F(Engine, StoppingWithFullMailboxesAnswersEachRequestOnceAndTruly) {
  std::string database;
  reopen([&](settings& chosen) { database = chosen.database; });
  const auto requests = grants(4000, 50);
  std::vector<std::vector<result>> answers(requests.size());
  std::latch half_sent{1};
  std::latch stopped{1};
  auto sender = std::async(std::launch::async, [&] {
    for (std::size_t index = 0; index < requests.size(); ++index) {
      if (index + 1 == requests.size()) stopped.wait();
      economy->submit(requests[index], [&, index](const result& reply) { answers[index].push_back(reply); });
      if (index == requests.size() / 2) half_sent.count_down();
    }
  });
  half_sent.wait();
  economy->stop();
  stopped.count_down();
  sender.get();

  std::map<std::string, amount> granted;
  for (const auto& answer : answers) {
    ASSERT_EQ(answer.size(), 1U);
    const auto& reply = answer[0];
    ASSERT_TRUE(reply.ok() || reply.error == error_code::stopping) << to_json(reply);
    EXPECT_TRUE(!reply.ok() || reply.balances.at("gold") == ++granted[reply.account]);
  }
  EXPECT_EQ(granted.size(), 50U);
  EXPECT_EQ(answers.back().at(0).error, error_code::stopping);
  if (database == "memory:") return;
  economy = std::make_unique<engine>(patient_settings(database));
  for (const auto& [account, gold] : granted) EXPECT_EQ(holdings(account).at("gold"), gold);
}

TEST_F(Engine, PastEitherBoundARequestIsOverloaded) {
  reopen([](settings& chosen) {
    chosen.max_pending = 30;
    chosen.max_pending_per_account = 10;
  });
  // While this callback has the engine's only thread, nothing finishes.
  std::latch blocked{1};
  std::latch released{1};
  economy->submit(make("other", balance{}), [&](const result&) {
    blocked.count_down();
    released.wait();
  });
  blocked.wait();
  std::vector<std::future<result>> futures;
  for (const auto& each : grants(31, 1)) futures.push_back(economy->submit(each));
  EXPECT_EQ(futures.back().wait_for(0s), std::future_status::ready);
  released.count_down();
  std::vector<result> results(futures.size());
  std::ranges::transform(futures, results.begin(), [](auto& future) { return future.get(); });
  EXPECT_EQ(count(results, error_code::overloaded), 21);
  EXPECT_EQ(holdings("0").at("gold"), 10);
}

TEST_F(Engine, AnExceptionFailsItsRequestsAndNotTheEngine) {
  std::atomic<bool> broken = false;
  std::atomic<int> lines_logged = 0;
  reopen([&](settings& chosen) {
    chosen.clock = [&] { return broken ? throw std::runtime_error{"no clock"} : timestamp{}; };
    // The check of the catalog reads the clock too, and logs under a topic of its own.
    chosen.log = [&](log_level, std::string_view line) {
      if (line.starts_with("the requests of account") && line.ends_with("no clock")) ++lines_logged;
    };
  });
  broken = true;
  for (int count = 0; count < 20; ++count)
    EXPECT_EQ(send("mira", grant{{{"gold", 1}}}).status, status::unavailable);
  EXPECT_EQ(lines_logged, 5);
  broken = false;
  economy->submit(make("mira", grant{{{"gold", 1}}}),
                  [](const result&) { throw std::runtime_error{"a host's bug"}; });
  EXPECT_EQ(holdings("mira"), (amounts{{"gold", 1}}));
  economy->stop();
}

TEST_F(Engine, WhatIsQueuedBehindAFailureFailsWithItAndNothingElseDoes) {
  std::latch blocked{1};
  std::latch released{1};
  std::atomic<bool> fail_once = false;
  reopen([&](settings& chosen) {
    chosen.log = [](log_level, std::string_view) {};
    chosen.clock = [&] {
      if (!fail_once.exchange(false)) return timestamp{};
      blocked.count_down();
      released.wait();
      throw std::runtime_error{"no clock"};
    };
  });
  fail_once = true;
  const std::vector in_order{make("mira", grant{{{"gold", 30}}}),
                             make("mira", transfer{{{"mira", "jun", {{"gold", 25}}}}}),
                             make("jun", purchase{"potion"})};
  std::vector<std::future<result>> futures;
  futures.push_back(economy->submit(in_order[0]));
  blocked.wait();
  futures.push_back(economy->submit(in_order[1]));
  futures.push_back(economy->submit(in_order[2]));
  auto stranger = economy->submit(make("kai", grant{{{"gold", 1}}}));
  released.count_down();
  for (auto& future : futures) EXPECT_EQ(future.get().status, status::unavailable);
  EXPECT_TRUE(stranger.get().ok());
  EXPECT_EQ(count(send_all(in_order), error_code::none), 3);
  economy->stop();
}

TEST_F(Engine, ASinkGetsEachOkWriteInOrderAndNothingElse) {
  std::mutex mutex;
  std::vector<std::string> seen;
  reopen([&](settings& chosen) {
    chosen.sink = [&](const std::vector<event>& events) {
      const std::scoped_lock lock{mutex};
      for (const auto& [id, stored] : events) seen.push_back(stored.result.account + " " + stored.result.op);
    };
  });
  buy("mira", "sword");
  give("mira", {{"gold", 5}});
  send("mira", transfer{{{"mira", "zed", {{"gold", 1}}}}});
  EXPECT_TRUE(eventually([&] {
    const std::scoped_lock lock{mutex};
    return seen.size() >= 3;
  }));
  economy->stop();
  EXPECT_EQ(seen, (std::vector<std::string>{"mira grant", "mira transfer", "zed transfer"}));
}

TEST(Settings, OutOfRangeAreNamedAtTheStart) {
  EXPECT_THROW(engine{settings{}}, settings_error);
  EXPECT_THROW((engine{{.database = "memory:", .deadline = 0ms}}), settings_error);
  EXPECT_THROW((engine{{.database = "memory:", .connections = 1}}), settings_error);
}

}  // namespace
}  // namespace bursar::test
