#include "economy/rules/items.hpp"
#include "economy/rules/posting.hpp"

namespace bursar::economy {

outcome rule(const grant& op, const situation& s) {
  if (auto invalid = check_declared(op.assets, s)) return *invalid;
  for (const auto& each : op.new_items) {
    if (!s.catalog.is_unique(each.asset)) return not_unique(each.asset, s);
  }
  if (auto invalid = check_room_for_items(s.catalog.count_items(op.assets) + std::ssize(op.new_items), s))
    return *invalid;
  if (auto invalid = check_payment(op.payment, op.assets, s)) return *invalid;
  if (auto refused = check_not_frozen(s.owner(), s, freeze_reach::all)) return *refused;
  if (auto refused = check_version(s)) return *refused;
  posting wallet{s};
  wallet.expect(op.payment);
  // Before the blank ones, which are the lesser loss at a cap.
  for (const auto& each : op.new_items) wallet.make(each);
  wallet.give_all(op.assets);
  return wallet.finish();
}

outcome rule(const spend& op, const situation& s) {
  if (auto invalid = check_taken_by_count(op.assets, s, pools::allowed)) return *invalid;
  auto named = find_in_inventory(s.request.account, op.items, s);
  if (auto refused = check_not_frozen(s.owner(), s)) return *refused;
  if (auto refused = check_version(s)) return *refused;
  if (named.refused) return *named.refused;
  posting wallet{s};
  if (auto refused = wallet.pay(op.assets)) return *refused;
  for (auto& each : named.items) wallet.step(std::move(each), item_place::destroyed, -1);
  return wallet.finish();
}

}  // namespace bursar::economy
