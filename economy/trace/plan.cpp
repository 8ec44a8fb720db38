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

/// A `spend` can't join a plan. That matters for an item that was bought, since no refund of the traced
/// transactions would miss it.
void add_taking_of_item(const std::string& account, const std::string& id, bool may_be_bought,
                        const plan_basis& plan, std::vector<request>& steps) {
  steps.push_back(taking_of_item(account, id));
  if (may_be_bought) steps.push_back({.account = account, .op = adjust{{}, plan}});
}

/// By account and hold: the steps that follow its release.
using hold_takings = std::map<std::pair<std::string, std::string>, std::vector<request>>;

void plan_for_holds(const std::string& account, const std::string& asset, const traced_share& share,
                    bool may_be_bought, const plan_basis& basis, hold_takings& takings) {
  auto owed = share.owed;
  for (const auto& [id, held] : share.on_hold) {
    auto& steps = takings[{account, id}];
    for (const auto& item : held.items)
      add_taking_of_item(account, item, may_be_bought && item == held.items.front(), basis, steps);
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
    const bool may_be_bought =
        std::ranges::any_of(accounts, [](const auto& each) { return each.second.bought != 0; });
    for (const auto& [account, share] : accounts) {
      const auto& [units, items] = share.in_hand;
      // Each by itself, so that one which has gone since doesn't save the rest.
      for (const auto& id : items) {
        std::vector<request> steps;
        add_taking_of_item(account, id, may_be_bought, basis, steps);
        plan.push_back({steps.size() == 1 ? steps.front() : request{.account = account, .op = batch{steps}},
                        "item " + id});
      }
      if (items.empty() && units != 0)
        plan.push_back({taking_of(account, asset, units, share, basis,
                                  share.is_due_to_convert ? "" : std::to_string(share.last)),
                        "asset " + asset});
      plan_for_holds(account, asset, share, may_be_bought, basis, from_holds);
    }
  }
  for (auto& [hold, steps] : from_holds) {
    steps.insert(steps.begin(), {.op = release{hold.second}});
    plan.push_back({{.account = hold.first, .op = batch{std::move(steps)}}, "hold " + hold.second});
  }
  return plan;
}

}  // namespace bursar::economy
