#include "economy/trace/plan.hpp"

namespace bursar::economy {

std::vector<planned_request> plan_recovery(const traced_shares& shares) {
  std::set<std::pair<std::string, std::string>> open_holds;
  std::vector<planned_request> takings;
  for (const auto& [asset, accounts] : shares) {
    for (const auto& [account, share] : accounts) {
      for (const auto& id : share.holds) open_holds.emplace(account, id);
      // Each by itself, so that one which has gone since doesn't save the rest.
      for (const auto& id : share.items)
        takings.push_back({{.account = account, .op = spend{.items = {{id}}}, .force = true}, "item " + id});
      if (share.items.empty() && share.left != 0)
        takings.push_back({{.account = account, .op = adjust{{{asset, -share.left}}}}, "asset " + asset});
    }
  }
  std::vector<planned_request> plan;
  plan.reserve(open_holds.size() + takings.size());
  for (const auto& [account, id] : open_holds)
    plan.push_back({{.account = account, .op = release{id}}, "hold " + id});
  std::ranges::move(takings, std::back_inserter(plan));
  return plan;
}

}  // namespace bursar::economy
