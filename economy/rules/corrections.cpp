// An operator's corrections are new transactions. Nothing stored is ever edited.
#include "economy/rules/items.hpp"
#include "economy/rules/plans.hpp"
#include "economy/rules/posting.hpp"

namespace bursar::economy {

outcome rule(const adjust& op, const situation& s) {
  if (auto invalid = check_declared(op.changes, s)) return *invalid;
  auto taken = op.changes;
  std::erase_if(taken, [](const auto& change) { return change.second > 0; });
  if (auto invalid = check_taken_by_count(taken, s)) return *invalid;
  if (auto invalid = check_room_for_items(s.catalog.count_items(op.changes), s)) return *invalid;
  if (auto refused = check_version(s)) return *refused;
  effects made;
  if (auto barred = op.plan ? join_plan(op, *op.plan, made, s) : std::nullopt) return std::move(*barred);
  posting wallet{s};
  // A plan may have found its units in an account that had yet to convert them.
  for (const auto& [asset, change] : op.plan ? s.catalog.as_converted(op.changes, s.now) : op.changes) {
    if (change > 0) {
      wallet.give(asset, change);
    } else if (auto refused = wallet.take(asset, -change)) {
      return *refused;
    }
  }
  return wallet.finish(std::move(made));
}

outcome rule(const freeze& op, const situation& s) {
  if (auto refused = check_version(s)) return *refused;
  // Only an unfreeze lifts anything, so that a billing server's routine freeze can't undo support's.
  const auto reach = std::max(op.all ? freeze_reach::all : freeze_reach::outgoings, freeze_of(s.owner()));
  return effects{.records = {put_mark("", marks::freeze{reach, s.now})}};
}

outcome rule(const unfreeze&, const situation& s) {
  if (auto refused = check_version(s)) return *refused;
  return effects{.records = {delete_mark<marks::freeze>()}};
}

}  // namespace bursar::economy
