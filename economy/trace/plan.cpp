#include "economy/trace/plan.hpp"

#include "economy/request/requests.hpp"

namespace bursar::economy {
namespace {

request taking_of_item(const std::string& account, const std::string& id) {
  return {.account = account, .op = spend{.items = {{id}}}, .metadata = {{plan_label, ""}}, .force = true};
}

request taking_of(const std::string& account, const std::string& asset, amount units,
                  const traced_share& share, plan_basis plan, std::string found_after) {
  if (!share.is_home_made) plan.seen_to = share.last;
  return {.account = account,
          .op = adjust{{{asset, -units}}, std::move(plan)},
          .metadata = {{plan_label, std::move(found_after)}}};
}

/// By account and hold: the steps that follow its release.
using hold_takings = std::map<std::pair<std::string, std::string>, std::vector<request>>;

void plan_for_holds(const std::string& account, const std::string& asset, const traced_share& share,
                    const plan_basis& basis, hold_takings& takings) {
  auto owed = share.owed;
  for (const auto& [id, held] : share.on_hold) {
    auto& steps = takings[{account, id}];
    for (const auto& item : held.items) steps.push_back(taking_of_item(account, item));
    const auto repaid = std::min(owed, held.units);
    owed -= repaid;
    if (held.items.empty() && held.units > repaid)
      steps.push_back(taking_of(account, asset, held.units - repaid, share, basis, ""));
  }
}

}  // namespace

std::vector<planned_request> plan_recovery(const traced_shares& shares, const plan_basis& basis) {
  std::vector<planned_request> plan;
  hold_takings from_holds;
  for (const auto& [asset, accounts] : shares) {
    for (const auto& [account, share] : accounts) {
      const auto& [units, items] = share.in_hand;
      // Each by itself, so that one which has gone since doesn't save the rest.
      for (const auto& id : items) plan.push_back({taking_of_item(account, id), "item " + id});
      if (items.empty() && units != 0)
        plan.push_back(
            {taking_of(account, asset, units, share, basis, std::to_string(share.last)), "asset " + asset});
      plan_for_holds(account, asset, share, basis, from_holds);
    }
  }
  for (auto& [hold, steps] : from_holds) {
    steps.insert(steps.begin(), {.op = release{hold.second}});
    plan.push_back({{.account = hold.first, .op = batch{std::move(steps)}}, "hold " + hold.second});
  }
  return plan;
}

}  // namespace bursar::economy
