#include "economy/trace/movements.hpp"

#include <charconv>

#include "economy/catalog/catalog.hpp"
#include "economy/log/places.hpp"
#include "economy/request/requests.hpp"

namespace bursar::economy {
namespace {

using movements = std::map<good, movement>;

/// The change to the balance, with each item in the place of its asset.
std::map<good, amount> changes_of(const entry& stored) {
  std::map<good, amount> changes;
  for (const auto& line : stored.lines) changes[{line.asset}] = line.change;
  stored.for_each<item_record>([&](const item_record& each) {
    changes.erase({each.item.asset});
    changes[{each.item.asset, each.item.id}] = each.item.change.value_or(0);
  });
  return changes;
}

position side_in(const std::string& account, const entry& stored) {
  for (auto& place : places_of(stored)) {
    if (place.account == account) return place;
  }
  return {account, 0};
}

movements of_transfer(const transfer& op, const entry& stored) {
  movements made;
  for (const auto& move : op.moves) {
    if (move.from != stored.account) continue;
    const auto to = side_in(move.to, stored);
    const bool is_sale = std::ranges::count(op.moves, move.to, &transfer::move::from) != 0;
    for (const auto& [asset, units] : move.assets) made[{asset}].deliveries.push_back({to, units, is_sale});
    stored.for_each<item_record>([&](const item_record& each) {
      if (std::ranges::count(move.items, each.item.id, &item_ref::id) != 0)
        made[{each.item.asset, each.item.id}].deliveries.push_back({to, 1, is_sale});
    });
  }
  return made;
}

/// What didn't fit was used up.
movements of_merge(const merge& op, const entry& stored) {
  movements made;
  if (stored.account == op.into) return made;
  const auto* overflow = stored.last<overflow_record>();
  for (const auto& [what, change] : changes_of(stored)) {
    const auto lost =
        overflow != nullptr && what.item.empty() ? -amount_in(overflow->changes, what.asset) : 0;
    made[what] = {.deliveries = {{side_in(op.into, stored), -change - lost}}, .used = lost};
  }
  stored.for_each<item_record>([&](const item_record& each) {
    if (each.place == item_place::destroyed) made[{each.item.asset, each.item.id}] = {.used = 1};
  });
  return made;
}

/// Its entries have only each account's net change. So those who lost are paired with those who gained, in
/// order.
movements of_undone_trade(const entry& stored, std::span<const entry> sides) {
  std::vector<std::map<good, amount>> unmet;
  for (const auto& side : sides) unmet.push_back(gains_of(side));
  movements made;
  for (const auto& giver : sides) {
    for (auto [what, change] : changes_of(giver)) {
      for (std::size_t taker = 0; taker < sides.size() && change < 0; ++taker) {
        const auto units = std::min(-change, unmet[taker][what]);
        change += units;
        unmet[taker][what] -= units;
        if (units != 0 && giver.account == stored.account)
          made[what].deliveries.push_back({{sides[taker].account, sides[taker].sequence}, units});
      }
    }
  }
  return made;
}

movements of_hold_end(const hold_end_record& end, const entry& stored) {
  std::map<good, amount> captured;
  for (const auto& [asset, units] : end.assets) captured[{asset}] = units;
  for (const auto& line : stored.lines) captured[{line.asset}] -= line.change;
  for (const auto& [asset, units] : stored.repaid()) captured[{asset}] -= units;
  stored.for_each<item_record>([&](const item_record& each) {
    captured[{each.item.asset, each.item.id}] = each.place == item_place::inventory ? 0 : 1;
  });
  const auto places = places_of(stored);
  movements made;
  for (const auto& [what, units] : captured) {
    auto& moved = made[what] = {.ended_hold = end.opened, .captured = units};
    if (places.size() > 1) moved.deliveries.push_back({places.back(), units});
  }
  return made;
}

void note_exchange(const entry& stored, sequence_number refunded, movements& made) {
  const auto both = std::make_shared<exchanged_goods>(exchanged_goods{{}, gains_of(stored)});
  for (const auto& [what, moved] : made) both->taken[what] = moved.used;
  stored.for_each<debt_record>([&](const debt_record& debt) { both->taken[{debt.asset}] += debt.owed; });
  std::erase_if(both->taken, [](const auto& each) { return each.second == 0; });
  if (both->given.empty()) return;
  for (const auto& [what, units] : both->taken) {
    made[what].exchange = both;
    made[what].returned_to = refunded;
  }
}

movements within_one_account(const entry& stored) {
  movements made;
  const bool opens_hold = stored.opened_hold() != nullptr;
  for (const auto& [what, change] : changes_of(stored)) {
    if (change >= 0) continue;
    made[what] =
        opens_hold ? movement{.set_aside = -change, .hold = stored.transaction} : movement{.used = -change};
  }
  if (const auto* label = find(stored.request->metadata, plan_label);
      label != nullptr && is_any_of<adjust, spend>(*stored.request)) {
    for (auto& [what, moved] : made) {
      moved.by_plan = true;
      std::from_chars(label->data(), label->data() + label->size(), moved.found_after);
    }
  }
  if (is_any_of<expire>(*stored.request)) {
    for (const auto& [asset, units] : stored.remarks.converted)
      made.try_emplace({asset}, movement{.used = units, .converts_holds = true});
  }
  if (is_any_of<purchase, expire>(*stored.request)) note_exchange(stored, 0, made);
  const auto* undoing = std::get_if<refund>(&stored.request->op);
  if (const auto original = undoing != nullptr ? parse_transaction_id(undoing->of) : std::nullopt) {
    note_exchange(stored, original->sequences.front(), made);
    for (const auto& [what, units] : gains_of(stored))
      made[what] = {.refunded = original->sequences.front(), .given_back = units};
    if (const auto& first_in = account_of_original(stored); first_in != stored.account) {
      for (auto& [what, moved] : made) moved.refunded_in = first_in;
    }
  }
  return made;
}

movements without_debts(const entry& stored, std::span<const entry> sides) {
  if (const auto* trade = std::get_if<transfer>(&stored.request->op)) return of_transfer(*trade, stored);
  if (const auto* op = std::get_if<merge>(&stored.request->op)) return of_merge(*op, stored);
  if (needs_sides(stored)) return of_undone_trade(stored, sides);
  if (const auto* end = stored.last<hold_end_record>()) return of_hold_end(*end, stored);
  return within_one_account(stored);
}

}  // namespace

bool needs_sides(const entry& stored) {
  return is_any_of<refund>(*stored.request) && !changes_supply(stored);
}

std::map<good, movement> movements_of(const entry& stored, std::span<const entry> sides) {
  auto made = without_debts(stored, sides);
  for (const auto& [asset, units] : stored.repaid()) made[{asset}].repaid = units;
  return made;
}

void count_as_undone(const entry& refund, const good& what, movement& moved) {
  moved.deliveries.clear();
  moved.used = std::max<amount>(-changes_of(refund)[what], 0);
  refund.for_each_gain([&](const std::string& asset, amount gain) {
    if (what == good{asset}) moved.undone = std::max<amount>(-gain, 0);
  });
}

std::set<std::string> givers_to(const entry& stored) {
  const auto& asked = *stored.request;
  std::set<std::string> givers;
  if (is_any_of<capture>(asked) && asked.account != stored.account) givers.insert(asked.account);
  if (const auto* trade = std::get_if<transfer>(&asked.op)) {
    for (const auto& move : trade->moves) {
      if (move.to == stored.account) givers.insert(move.from);
    }
  }
  return givers;
}

std::map<good, amount> gains_of(const entry& stored) {
  std::map<good, amount> gains;
  stored.for_each_gain([&](const std::string& asset, amount gain) {
    if (gain > 0) gains[{asset}] = gain;
  });
  const bool ends_hold = stored.last<hold_end_record>() != nullptr;
  stored.for_each<item_record>([&](const item_record& each) {
    gains.erase({each.item.asset});
    if (each.item.change == 1 && !ends_hold) gains[{each.item.asset, each.item.id}] = 1;
  });
  return gains;
}

}  // namespace bursar::economy
