#include "economy/rules/bags.hpp"

#include "economy/rules/deals.hpp"

namespace bursar::economy {
namespace {

amount change_in_slots(const std::string& asset, amount before, amount after, const catalog& terms) {
  const auto& kind = terms.terms_of(asset);
  return kind.slots_for(after) - kind.slots_for(before);
}

void bring_up_to_date(slot_count& count, const account_state& state, const catalog& terms) {
  const auto add = [&](const std::string& asset, amount before, amount after) {
    if (const auto* bag = before != after ? find(terms.index.bag_of, asset) : nullptr)
      count.used[*bag] += change_in_slots(asset, before, after, terms);
  };
  if (count.catalog != terms.index.id) {
    count = {terms.index.id};
    for (const auto& [asset, units] : state.balances) add(asset, 0, units);
  }
  for (const auto& [asset, before] : std::exchange(count.outdated, {}))
    add(asset, before, amount_in(state.balances, asset));
}

absl::int128 committed_slots(const std::string& bag, const account_state& state, const catalog& terms) {
  slot_count own;
  if (state.balances.size() > account_state::few_assets && !state.slots) state.slots.emplace();
  auto& count = state.slots ? *state.slots : own;
  bring_up_to_date(count, state, terms);
  return count.used[bag];
}

/// Of each asset in a bag: how many more slots it would take if every draw gave the most of it.
amounts slots_by_prize(const posting& wallet, const amounts& most, const catalog& terms) {
  amounts slots;
  for (const auto& [asset, units] : most) {
    if (!terms.index.bag_of.contains(asset)) continue;
    const auto kept = left_of(std::min(units, wallet.room_for(asset)), wallet.owed(asset));
    slots[asset] = change_in_slots(asset, wallet.balance(asset), wallet.balance(asset) + kept, terms);
  }
  return slots;
}

/// By bag. The exact number is a knapsack problem, so this is the least of three sums that no roll can pass:
/// by asset, by draw, and by asset for what stacks with by draw for the rest.
amounts most_slots_drawn(const posting& wallet, const draw_plan& plan, const catalog& terms) {
  if (!plan.has_table_that(&table_summary::fills_a_bag, terms)) return {};
  const auto may_overflow = past_room(plan, terms, [&](const auto& asset) { return wallet.room_for(asset); });
  const auto by_prize = slots_by_prize(wallet, most_drawn(plan, terms, may_overflow), terms);
  const auto by_draw = [&](bool with_stacks) {
    return most_counted(
        plan, terms, may_overflow, [&](const std::string& asset, amount units, amounts& sums) {
          const auto& kind = terms.terms_of(asset);
          if (const auto* most = find(by_prize, asset); most != nullptr && (with_stacks || kind.stack == 1))
            add_capped(sums[terms.index.bag_of.at(asset)], std::min(kind.slots_for(units), *most));
        });
  };
  amounts by_asset;
  auto mixed = by_draw(false);
  for (const auto& [asset, slots] : by_prize) {
    const auto& bag = terms.index.bag_of.at(asset);
    add_capped(by_asset[bag], slots);
    if (terms.terms_of(asset).stack != 1) add_capped(mixed[bag], slots);
  }
  auto least = by_draw(true);
  for (auto& [bag, slots] : least) slots = std::min({slots, by_asset[bag], mixed[bag]});
  return least;
}

bool passes_bags(const account_view& account, const situation& s) {
  const auto* adjusted = std::get_if<adjust>(&s.request.op);
  return s.request.force || summary_of(s.request).corrects || (adjusted != nullptr && adjusted->plan) ||
         s.catalog.is_uncapped(account.id());
}

}  // namespace

bag_use use_of_bag(const std::string& bag, const account_view& account, const catalog& terms) {
  auto used = committed_slots(bag, account.committed(), terms);
  for (const auto& [asset, units] : account.changes().balances) {
    if (const auto* in = find(terms.index.bag_of, asset); in != nullptr && *in == bag)
      used += change_in_slots(asset, amount_in(account.committed().balances, asset), units, terms);
  }
  const auto& size = terms.bags.at(bag);
  return {static_cast<amount>(std::min<absl::int128>(used, max_amount)),
          std::min(size.slots + account.balance(size.plus), max_amount)};
}

std::optional<refusal> check_bags(const posting& wallet, const draw_plan& plan, const situation& s) {
  const auto& index = s.catalog.index;
  // By bag: how many fewer free slots it would have.
  auto needs = most_slots_drawn(wallet, plan, s.catalog);
  const auto add = [&](const std::string& bag, amount slots) {
    needs[bag] = std::clamp(needs[bag] + slots, -max_amount, max_amount);
  };
  for (const auto& [asset, change, after] : wallet.lines()) {
    if (const auto* bag = find(index.bag_of, asset))
      add(*bag, change_in_slots(asset, after - change, after, s.catalog));
    if (const auto* enlarged = find(index.bags_enlarged_by, asset)) {
      for (const auto& bag : *enlarged) add(bag, -change);
    }
  }
  for (const auto& [bag, needed] : needs) {
    if (needed <= 0) continue;
    const auto [used, slots] = use_of_bag(bag, wallet.account(), s.catalog);
    const auto left = left_of(slots, used);
    if (needed <= left || passes_bags(wallet.account(), s)) continue;
    // A hold that has lapsed may yet return what adds slots.
    s.books.await_time(wallet.account().id());
    return refusal{error_code::bag_full,
                   fmt::format("uses {} of {} slots in bag {}, and this {} {} more", used, slots, bag,
                               plan.empty() ? "would take" : "could take", needed),
                   {.account = wallet.account().id(),
                    .needed = needed,
                    .held = used,
                    .max = slots,
                    .left = left,
                    .bag = bag},
                   true};
  }
  return std::nullopt;
}

}  // namespace bursar::economy
