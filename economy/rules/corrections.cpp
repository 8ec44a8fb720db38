// Corrections are new transactions. Nothing stored is ever edited.
#include <fmt/format.h>

#include "economy/rules/draws.hpp"
#include "economy/rules/items.hpp"
#include "economy/rules/step_runner.hpp"

namespace bursar::economy {
namespace {

std::optional<refusal> check_refundable(const entry& original, const situation& s) {
  // Otherwise a player could draw until the roll is good.
  if (is_any_of<purchase>(*original.request) && !original.remarks.draws.empty() && !s.request.force) {
    return refusal{error_code::not_refundable,
                   fmt::format("{} made draws, so only force refunds it", original.transaction),
                   {}};
  }
  const auto refused = original.remarks.refusal.has_value();
  if (!refused && is_any_of<grant, spend, purchase, reward, batch>(*original.request)) return std::nullopt;
  return refusal{error_code::not_refundable,
                 fmt::format("{} can't be refunded: it is {}", original.transaction,
                             refused ? "a refusal" : fmt::format("of op {}", op_name(*original.request))),
                 {}};
}

refusal refunded_by(const std::string& original, const entry& earlier) {
  return {error_code::already_refunded,
          fmt::format("{} was refunded by {}", original, earlier.transaction),
          {.transaction = earlier.transaction}};
}

outcome refund_steps(const refund& op, const std::vector<position>& places, effects made,
                     const situation& s) {
  std::vector<std::pair<std::size_t, request>> refunds;
  std::optional<result> failure;
  std::optional<refusal> already;
  for (auto number = places.size(); number-- != 0;) {
    const auto& place = places[number];
    if (place.sequence == 0) continue;
    // So that the load which brings the row also brings its account.
    s.books.account(place.account);
    const auto* step = s.books.find_row(place);
    if (step == nullptr || step->batch != op.of) {
      failure = missing_row(place, s);
    } else if (const auto* earlier = s.books.find_claim(refund_claim(step->transaction, place.account))) {
      already = refunded_by(step->transaction, *earlier);
    } else {
      auto alone = op;
      alone.of = step->transaction;
      refunds.emplace_back(
          number, as_step_of(s.request, {.account = place.account, .op = alone, .force = s.request.force}));
    }
  }
  if (failure) return *failure;
  if (already && refunds.empty()) return *already;
  const auto made_so_far = std::ranges::count_if(s.books.entries_since(s.began), [](const entry& each) {
    return each.is_applied() && is_any_of<refund>(*each.request);
  });
  if (made_so_far + std::ssize(refunds) > max_refunds) {
    return reply_to(s.request, error_code::bad_request, "one request refunds at most 256 steps");
  }
  step_runner steps{s};
  for (auto& [number, alone] : refunds) steps.run(number, std::move(alone));
  return std::move(steps).finish(std::move(made));
}

/// Takes back what the original gave and, if none of that is missing, gives back what it took.
outcome reverse(const refund& op, const entry& original, effects made, const situation& s) {
  std::vector<item_ref> gained;
  amounts missing;
  original.for_each<item_record>([&](const item_record& each) {
    if (each.place != item_place::held) return;
    gained.push_back({each.item.id, op.partial ? std::nullopt : std::optional{each.item.revision}});
    ++missing[each.item.asset];
  });
  auto named = find_held(s.request.account, gained, s);
  if (named.refused && !op.partial) return *named.refused;
  posting wallet{s};
  for (auto& each : named.held) {
    --missing[each.item.asset];
    wallet.step(std::move(each), item_place::destroyed, -1);
  }
  auto counted = turnover_of(original);
  std::erase_if(counted, [&](const auto& each) { return s.catalog.is_unique(each.first); });
  for (const auto& [asset, moved] : counted) {
    const auto taken = op.partial ? wallet.available(asset, moved.gained) : moved.gained;
    if (auto refused = wallet.take_back(asset, taken, moved)) return *refused;
    missing[asset] = moved.gained - taken;
  }
  made.remarks.shortfall = without_zeros(std::move(missing));
  if (!made.remarks.shortfall.empty()) return wallet.finish(std::move(made));

  for (const auto& [asset, moved] : counted) wallet.give_back(asset, moved);
  original.for_each<item_record>([&](const item_record& each) {
    if (each.place == item_place::destroyed) wallet.receive(each);
  });
  return wallet.finish(std::move(made));
}

outcome set_frozen(const std::optional<mark>& value, const situation& s) {
  if (auto refused = check_version(s)) return *refused;
  effects made;
  made.records.emplace_back(mark_record{frozen_mark(), value});
  return made;
}

}  // namespace

outcome rule(const refund& op, const situation& s) {
  if (auto invalid = check_has_not_drawn(s)) return *invalid;
  effects made;
  const auto claim = refund_claim(op.of, s.request.account);
  made.records.emplace_back(claim_record{claim});
  const auto* earlier_refund = s.books.find_claim(claim);
  const auto* original = find_transaction(op.of, s);
  if (original == nullptr) {
    const auto* hint = parse_transaction_id(op.of) ? "" : "; give a result's transaction, not its key";
    return reply_to(s.request, error_code::unknown_transaction,
                    fmt::format("this account has no transaction {}{}", quoted(op.of), hint));
  }
  if (auto refused = check_version(s)) return *refused;
  if (auto refused = check_refundable(*original, s)) return *refused;
  if (earlier_refund != nullptr) return refunded_by(op.of, *earlier_refund);
  if (original->remarks.batch) return refund_steps(op, original->remarks.batch->steps, std::move(made), s);
  return reverse(op, *original, std::move(made), s);
}

outcome rule(const adjust& op, const situation& s) {
  if (auto invalid = check_declared(op.changes, s)) return *invalid;
  auto taken = op.changes;
  std::erase_if(taken, [](const auto& change) { return change.second > 0; });
  if (auto invalid = check_taken_by_count(taken, s)) return *invalid;
  if (auto invalid = check_room_for_items(s.catalog.count_items(op.changes), s)) return *invalid;
  if (auto refused = check_version(s)) return *refused;
  posting wallet{s};
  for (const auto& [asset, change] : op.changes) {
    if (change > 0) {
      wallet.give(asset, change);
    } else if (auto refused = wallet.take(asset, -change)) {
      return *refused;
    }
  }
  return wallet.finish();
}

outcome rule(const freeze&, const situation& s) {
  return set_frozen(mark{.count = 1, .at = s.now}, s);
}

outcome rule(const unfreeze&, const situation& s) {
  return set_frozen(std::nullopt, s);
}

}  // namespace bursar::economy
