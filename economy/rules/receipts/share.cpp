#include "economy/rules/receipts/share.hpp"

namespace bursar::economy {
namespace {

/// One part's units of one asset, or its money.
struct stake {
  amount whole = 0;
  amount undone = 0;
  /// No return takes `undone` below this.
  amount least = 0;
  bool is_regrant = false;
};

/// What to add to each one's `undone`: first towards its own share, and then as far as it goes.
std::vector<amount> allot(fraction share, std::span<const stake> stakes) {
  std::vector<amount> fair;
  amount bought = 0;
  amount needed = 0;
  for (const auto& each : stakes) {
    const auto before = std::exchange(bought, bought + (each.is_regrant ? 0 : each.whole));
    needed +=
        fair.emplace_back(each.is_regrant ? each.whole : share.of(bought) - share.of(before)) - each.undone;
  }
  if (share.part == 0) needed = std::min<amount>(needed, 0);
  std::vector<amount> more(stakes.size());
  for (const bool is_fair : {true, false}) {
    for (std::size_t index = 0; index < stakes.size(); ++index) {
      const auto& each = stakes[index];
      const auto undone = each.undone + more[index];
      const auto step =
          needed > 0
              ? std::clamp<amount>((is_fair ? fair[index] : each.whole) - undone, 0, needed)
              : std::clamp<amount>(std::max(is_fair ? fair[index] : 0, each.least) - undone, needed, 0);
      more[index] += step;
      needed -= step;
    }
  }
  return more;
}

/// Items go only with the whole receipt.
fraction share_of_asset(fraction share, const std::string& asset, const catalog& terms) {
  return terms.is_unique(asset) && !share.is_all() ? no_share : share;
}

stake stake_in(const receipt_part& part, const std::string& asset, bool reverses, const catalog& terms) {
  const auto given = part.given(asset);
  if (!part.earlier.plan.empty()) return {given, given, given, part.is_regrant};
  const auto* undone = find(part.undone.goods, asset);
  if (undone == nullptr) return {given, 0, 0, part.is_regrant};
  const auto least = std::max(undone->lapsed + (reverses ? 0 : undone->by_refunds),
                              share_of_asset(part.by_other_source, asset, terms).of(given));
  return {given, undone->units(), least, part.is_regrant};
}

stake money_of(const receipt_part& part, bool reverses) {
  const auto least =
      std::max(reverses ? 0 : part.undone.money_by_refunds, part.by_other_source.of(part.paid()));
  return {part.paid(), part.undone.money, least, part.is_regrant};
}

amount units_left_after(const part_change& change, fraction share) {
  const auto& part = *change.part;
  const auto quantity = quantity_of(*part.original.request).value_or(1);
  if (share.is_all()) return 0;
  if (share.part == 0) return quantity;
  if (part.moved.empty())
    return part.earlier.have_undone_all() && !part.earlier.has_chargebacks ? 0 : quantity;
  amount left = 0;
  for (const auto& [asset, moved] : part.moved) {
    const auto given = moved.given.units;
    const auto undone = std::min(part.undone.units_of(asset) + amount_in(change.units, asset), given);
    if (given != 0) left = std::max(left, quantity - fraction{undone, given}.of(quantity));
  }
  return left;
}

}  // namespace

std::vector<part_change> changes_to_reach(fraction share, const receipt_parts& bought, const catalog& terms) {
  const bool reverses = share.part == 0;
  std::vector<part_change> changes;
  std::set<std::string> assets;
  std::vector<stake> stakes;
  for (const auto& part : bought.parts) {
    changes.push_back({&part});
    stakes.push_back(money_of(part, reverses));
    if (part.is_regrant) continue;
    for (const auto& [asset, moved] : part.moved) assets.insert(asset);
  }
  for (std::size_t index = 0; const auto money : allot(share, stakes)) changes[index++].money = money;
  for (const auto& asset : assets) {
    std::ranges::transform(bought.parts, stakes.begin(),
                           [&](const receipt_part& part) { return stake_in(part, asset, reverses, terms); });
    for (std::size_t index = 0; const auto units : allot(share_of_asset(share, asset, terms), stakes)) {
      if (units != 0) changes[index].units[asset] = units;
      ++index;
    }
  }
  for (auto& each : changes) each.units_left = units_left_after(each, share);
  std::erase_if(changes, [](const part_change& each) {
    // A part with no goods, such as an order, still shows whether it is refunded.
    const bool flips =
        each.part->moved.empty() && (each.units_left == 0) != each.part->earlier.have_undone_all();
    return each.units.empty() && each.money == 0 && !flips;
  });
  return changes;
}

}  // namespace bursar::economy
