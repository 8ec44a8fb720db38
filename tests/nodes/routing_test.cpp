#include "nodes/routing.hpp"

#include "economy/request/requests.hpp"
#include "tests/support/game.hpp"

namespace bursar::nodes {
namespace {

class Routing : public testing::Test {
 protected:
  Routing() {
    for (std::size_t node = 0; node < 3; ++node) table.node_up(node);
  }

  std::uint64_t add(const std::string& account, operation op = grant{}, const std::string& key = "k") {
    table.add({.account = account, .key = key, .op = std::move(op)}, {}, instant{});
    return ++last_id;
  }

  void reply(std::uint64_t id, error_code error = error_code::none, actors::culprit at_fault = {}) {
    table.on_reply(sent_to.at(id), id, economy::reply_to({}, error), ready, at_fault);
  }

  std::size_t home_of(const std::string& account) {
    const auto id = add(account);
    reply(id);
    return sent_to.at(id);
  }

  std::map<std::uint64_t, std::size_t> sent_to;
  std::map<std::uint64_t, std::vector<std::string>> follows_in;
  routing table{{"a:1", "b:1", "c:1"}, [this](std::size_t node, const request&, const actors::sender& as) {
                  sent_to[as.request_id] = node;
                  follows_in[as.request_id] = as.follows_in;
                }};
  std::uint64_t last_id = 0;
  answers ready;
};

TEST_F(Routing, OnlyADeadNodesAccountsMoveAndTheyComeBack) {
  std::map<std::string, std::size_t> homes;
  std::array<int, 3> shares{};
  for (int player = 0; player < 300; ++player)
    ++shares.at(homes[std::to_string(player)] = home_of(std::to_string(player)));
  EXPECT_GT(std::ranges::min(shares), 60);
  table.node_down(1, ready);
  for (const auto& [account, home] : homes) EXPECT_EQ(home_of(account) == home, home != 1);
  table.node_up(1);
  for (const auto& [account, home] : homes) EXPECT_EQ(home_of(account), home);
}

TEST_F(Routing, WhatMayHaveReachedANodeIsNeverUnavailable) {
  const auto id = add("mira");
  const auto first = sent_to.at(id);
  table.node_down(first, ready);
  EXPECT_NE(sent_to.at(id), first);
  reply(id, error_code::overloaded);
  EXPECT_EQ(ready.at(0).second.status, status::unknown);
}

TEST_F(Routing, AnUnknownIsResentOnlyIfThatKeepsTheOrder) {
  const auto first = add("mira");
  reply(first, error_code::in_doubt);
  EXPECT_TRUE(ready.empty());
  add("mira");
  reply(first, error_code::in_doubt);
  EXPECT_EQ(ready.at(0).second.status, status::unknown);
}

TEST_F(Routing, AtTheDeadlineOnlyWhatWasNeverSentIsUnavailable) {
  add("sent");
  for (std::size_t node = 0; node < 3; ++node) table.node_down(node, ready);
  add("never sent");
  table.expire(instant{}, error_code::database, "", ready);
  EXPECT_EQ(ready.at(0).second.status, status::unknown);
  EXPECT_EQ(ready.at(1).second.status, status::unavailable);
}

TEST_F(Routing, WhatWaitsBehindAFailureIsNeverSent) {
  std::string other = "x";
  while (home_of(other) == home_of("mira")) other += "x";
  ready.clear();
  add("mira");
  const auto funding = add(other);
  const auto trade = add("mira", transfer{{{other, "mira", {}}}});
  const auto later = add("mira");
  reply(funding, error_code::database);
  EXPECT_FALSE(sent_to.contains(trade) || sent_to.contains(later));
  ASSERT_EQ(ready.size(), 3U);
  for (const auto& [done, answer] : ready) EXPECT_EQ(answer.status, status::unavailable);
}

TEST_F(Routing, BehindACulpritOnlyItsOwnFailAndTheRestAreLetThrough) {
  std::string other = "x";
  while (home_of(other) == home_of("locked")) other += "x";
  const auto stuck = add("locked", transfer{{{"locked", "bank", {}}}});
  const auto elsewhere = add(other);
  const auto deposit = add(other, transfer{{{other, "bank", {}}}});
  const auto again = add("locked", transfer{{{"locked", "bank", {}}}});
  ready.clear();
  reply(stuck, error_code::database, "locked");
  reply(elsewhere);
  EXPECT_EQ(ready.size(), 3U);
  EXPECT_FALSE(sent_to.contains(again));
  EXPECT_EQ(follows_in.at(deposit), std::vector<std::string>{"bank"});
  EXPECT_TRUE(follows_in.at(add(other, transfer{{{other, "bank", {}}}})).empty());
}

TEST_F(Routing, WhatComesBetweenTwoFailuresFailsUnlessItIsAResend) {
  const auto first = add("mira", grant{}, "first");
  const auto second = add("mira", grant{}, "second");
  reply(first, error_code::database);
  const auto resend = add("mira", grant{}, "first");
  const auto third = add("mira", grant{}, "third");
  reply(second, error_code::database);
  EXPECT_TRUE(sent_to.contains(resend));
  EXPECT_FALSE(sent_to.contains(third));
  EXPECT_EQ(ready.at(2).second.key, "third");
}

TEST_F(Routing, ATransferWaitsWhileItsPartiesAreOnDifferentNodes) {
  std::string other = "x";
  while (home_of(other) == home_of("mira")) other += "x";
  add("mira");
  const auto funding = add(other);
  const auto trade = add("mira", transfer{{{other, "mira", {}}}});
  const auto later = add(other);
  EXPECT_FALSE(sent_to.contains(trade));
  reply(funding);
  EXPECT_FALSE(sent_to.contains(later));
  reply(trade);
  EXPECT_TRUE(sent_to.contains(later));
}

TEST_F(Routing, DepositsIntoOneBankGoToOneNodeTogether) {
  std::set<std::size_t> used;
  for (int member = 0; member < 30; ++member) {
    const auto name = std::to_string(member);
    used.insert(sent_to.at(add(name, transfer{{{name, "bank", {}}}})));
  }
  EXPECT_EQ(used.size(), 1U);
}

}  // namespace
}  // namespace bursar::nodes
