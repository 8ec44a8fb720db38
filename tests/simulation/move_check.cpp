#include "tests/simulation/move_check.hpp"

#include "actors/engine_access.hpp"
#include "books/audit/audit.hpp"
#include "economy/request/requests.hpp"
#include "tests/support/game.hpp"
#include "tests/support/moves.hpp"

namespace bursar::test {

std::vector<economy::entry> closed_accounts_first(std::vector<economy::entry> entries) {
  std::map<std::string, std::string> successors;
  for (const auto& entry : entries) {
    const auto* linked = std::get_if<merge>(&entry.request->op);
    if (linked != nullptr && entry.is_applied()) successors[entry.request->account] = linked->into;
  }
  std::ranges::stable_sort(entries, std::greater{}, [&](const economy::entry& each) {
    std::size_t merges = 0;
    for (auto id = each.account; successors.contains(id) && merges <= successors.size();
         id = successors.at(id))
      ++merges;
    return merges;
  });
  return entries;
}

void check_merges(const std::vector<economy::entry>& entries) {
  // Each less its debts.
  std::map<std::string, amounts> owned;
  std::map<std::string, amounts> unexplained;
  std::set<std::string> closed;
  for (const auto& entry : entries) {
    if (!entry.is_applied()) continue;
    EXPECT_FALSE(closed.contains(entry.account)) << entry.transaction;
    entry.for_each_gain([&](const std::string& asset, amount gain) { owned[entry.account][asset] += gain; });
    if (!economy::is_any_of<merge>(*entry.request)) continue;
    auto& net = unexplained[entry.transaction];
    entry.for_each_gain([&](const std::string& asset, amount gain) { net[asset] += gain; });
    if (entry.account != entry.request->account) continue;
    closed.insert(entry.account);
    EXPECT_EQ(economy::without_zeros(owned[entry.account]), amounts{});
    auto reply = to_result(entry);
    for (const auto* asset : {"stamina", "vigor", "token"}) net[asset] += reply.discarded[asset];
    net["badge"] += reply.converted["badge"];
    net["gold"] -= 3 * reply.converted["badge"];
  }
  for (const auto& [transaction, net] : unexplained)
    EXPECT_EQ(economy::without_zeros(net), amounts{}) << transaction;
}

void check_round_trip(const simulation_record& run) {
  const books::archive_folder folder{run.archive->path()};
  const auto lines = export_lines(*open_memory_store(run.database), {}, &folder);
  engine other{{.database = "memory:",
                .clock = [] { return timestamp{}; },
                .audit_interval = {},
                .sweep_holds = false}};
  other.publish_catalog(run.catalog);
  import_lines(other, lines);
  EXPECT_EQ(without_ids(export_lines(other)), without_ids(lines));
  books::audit books{[](const std::string& mismatch) { ADD_FAILURE() << mismatch; }, {}};
  for (const auto db = actors::engine_access::environment_of(other).connect(); books.step(*db);) {
  }
}

}  // namespace bursar::test
