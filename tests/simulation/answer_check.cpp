#include "tests/simulation/answer_check.hpp"

#include <set>

#include "codec/json.hpp"
#include "economy/request/requests.hpp"
#include "tests/support/game.hpp"

namespace bursar::test {
namespace {

/// The simulation is shorter than a day, so a periodic reward has one identity too.
std::string identity_of(const request& asked) {
  return asked.account + "/" + economy::unique_key(asked);
}

/// A claim also replays in each account that its claimant is merged into. Returns the identities
/// that may answer for another, by that other.
std::multimap<std::string, std::string> inherited_claims(const std::vector<economy::entry>& entries) {
  std::map<std::string, std::string> successors;
  for (const auto& entry : entries) {
    const auto* op = std::get_if<merge>(&entry.request->op);
    if (op != nullptr && entry.is_applied()) successors[entry.request->account] = op->into;
  }
  std::multimap<std::string, std::string> inherited;
  for (const auto& entry : entries) {
    if (!economy::is_any_of<reward>(*entry.request) || !entry.is_applied()) continue;
    for (auto heir = *entry.request; successors.contains(heir.account);) {
      heir.account = successors[heir.account];
      inherited.emplace(identity_of(heir), identity_of(*entry.request));
    }
  }
  return inherited;
}

/// What a transaction's own row holds: not its sides' or its steps' results, nor what it must sum of those.
result without_steps(result reply) {
  reply.sides.clear();
  if (reply.steps.empty()) return reply;
  std::map<std::string, amounts> sum;
  for (auto& step : reply.steps) {
    if (step.shortfall_by_account.empty()) step.shortfall_by_account[step.account] = step.shortfall;
    for (const auto& [account, missing] : step.shortfall_by_account) {
      for (const auto& [asset, units] : missing) sum[account][asset] += units;
    }
  }
  EXPECT_EQ(reply.shortfall_by_account, sum);
  reply.shortfall_by_account.clear();
  reply.owed.clear();
  reply.steps.clear();
  return reply;
}

/// Each step that a caller was told of is stored as told, and the batch has no other.
void check_steps(const result& reply, const std::vector<economy::entry>& entries) {
  std::multiset<std::string> told;
  for (const auto& step : reply.steps) {
    check_steps(step, entries);
    if (step.op != "check") told.insert(outcome_of(without_steps(step)));
  }
  std::multiset<std::string> stored;
  for (const auto& entry : entries) {
    if (!entry.batch.empty() && entry.batch == reply.transaction && entry.account == entry.request->account)
      stored.insert(outcome_of(to_result(entry)));
  }
  EXPECT_EQ(told, stored);
}

/// The result of a claim that follows a notice is net of the chargeback after it.
bool follows_a_notice(const result& reply, const std::vector<economy::entry>& entries) {
  return std::ranges::any_of(entries, [&](const economy::entry& each) {
    return each.remarks.follows_a_notice &&
           (each.transaction == reply.transaction || each.batch == reply.transaction);
  });
}

}  // namespace

void check_answers(const simulation_record& run, const std::vector<economy::entry>& entries) {
  std::map<std::string, std::string> stored;
  std::map<std::string, std::pair<status, error_code>> statuses;
  std::set<std::string> refused_claims;
  std::set<std::string> may_be_stored;
  std::set<std::string> answered_as_new;
  for (const auto& entry : entries) {
    const bool is_step = !entry.batch.empty();
    if (entry.remarks.by_time || economy::is_any_of<chargeback>(*entry.request)) continue;
    if (entry.account != entry.request->account || (is_step && !economy::is_any_of<reward>(*entry.request)))
      continue;
    if (entry.remarks.refusal && entry.request->key.empty()) {
      refused_claims.insert(outcome_of(to_result(entry)));
      continue;
    }
    const auto identity = identity_of(*entry.request);
    EXPECT_TRUE(stored.emplace(identity, outcome_of(to_result(entry))).second) << entry.transaction;
    statuses[identity] = {to_result(entry).status, to_result(entry).error};
    if (!is_step) continue;
    may_be_stored.insert(identity);
    answered_as_new.insert(identity);
  }
  const auto inherited = inherited_claims(entries);
  for (const auto& [asked, answers, unheard] : run.attempts) {
    auto reply = answers.at(0);
    if (asked.dry_run) {
      EXPECT_TRUE(reply.transaction.empty() && reply.draws.empty() && reply.status != status::unknown);
    }
    if (asked.dry_run || economy::is_any_of<chargeback>(asked)) continue;
    if (!unheard && !reply.ok() && asked.key.empty() && !reply.transaction.empty()) {
      EXPECT_EQ(refused_claims.erase(outcome_of(reply)), 1U);
      continue;
    }
    auto identity = identity_of(asked);
    if (reply.replayed && !stored.contains(identity)) {
      for (auto [each, end] = inherited.equal_range(identity); each != end; ++each) {
        if (reply.archived || each->second.starts_with(reply.account + "/")) identity = each->second;
      }
    }
    if (reply.archived) {
      EXPECT_TRUE(reply.replayed && reply.changes.empty());
      EXPECT_EQ(std::pair(reply.status, reply.error), statuses.at(identity));
    }
    if (unheard || reply.status == status::unknown || !reply.transaction.empty())
      may_be_stored.insert(identity);
    if (unheard || reply.transaction.empty()) continue;
    check_steps(reply, entries);
    reply.refunded_by.clear();
    if (!follows_a_notice(reply, entries)) {
      EXPECT_EQ(outcome_of(without_steps(reply)), stored[identity]);
    }
    EXPECT_TRUE(reply.replayed || answered_as_new.insert(identity).second) << to_json(reply);
  }
  for (const auto& [identity, outcome] : stored) EXPECT_TRUE(may_be_stored.contains(identity)) << outcome;
}

void check_notices(const simulation_record& run, const std::vector<economy::entry>& entries) {
  std::set<std::string> answered_as_new;
  for (const auto& [asked, answers, unheard] : run.attempts) {
    const auto& reply = answers.at(0);
    if (unheard || reply.transaction.empty() || !economy::is_any_of<chargeback>(asked)) continue;
    const auto stored = std::ranges::find(entries, reply.transaction, &economy::entry::transaction);
    ASSERT_NE(stored, entries.end());
    check_steps(reply, entries);
    EXPECT_EQ(outcome_of(without_steps(reply)), outcome_of(to_result(*stored)));
    EXPECT_TRUE(reply.replayed || answered_as_new.insert(codec::to_json(asked)).second);
  }
}

void check_events(const simulation_record& run, const std::vector<economy::entry>& entries) {
  std::map<std::string, std::vector<std::string>> due;
  for (const auto& entry : entries) {
    if (entry.is_applied()) due[entry.account].push_back(to_json(to_result(entry)));
  }
  std::set<std::string> ids;
  std::map<std::string, std::vector<std::string>> delivered;
  for (const auto& [id, stored] : run.events) {
    if (ids.insert(id).second) delivered[stored.result.account].push_back(to_json(stored.result));
  }
  EXPECT_EQ(delivered, due);
}

}  // namespace bursar::test
