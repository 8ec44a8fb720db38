#include "economy/rules/items.hpp"

#include <fmt/format.h>

#include "economy/rules/draws.hpp"
#include "economy/rules/time.hpp"

namespace bursar::economy {
namespace {

refusal not_tradable(const std::string& account, const item& subject, std::string message) {
  return {error_code::not_tradable,
          std::move(message),
          {.account = account, .asset = subject.asset, .item = subject.id},
          true};
}

/// `last` is null if the item isn't in the account.
std::string why_not_held(const std::string& account, const std::string& id, const item_record* last,
                         const situation& s) {
  if (last != nullptr && has_lapsed(last->item, s.now)) return fmt::format("item {} has lapsed", id);
  if (last != nullptr && last->place == item_place::on_hold) return fmt::format("item {} is on hold", id);
  return fmt::format("{} doesn't have item {}", account, id);
}

amount made_so_far(const situation& s) {
  amount made = 0;
  for (const auto& earlier : s.books.entries_since(s.began))
    made += earlier.items_made() + items_not_drawn(earlier, s.catalog);
  return made;
}

}  // namespace

void page_room::add(const entry& next) {
  // An item or a draw takes more room in a result than in its row.
  constexpr std::size_t other_fields = 128;
  std::size_t shown = 0;
  next.for_each<item_record>([&](const item_record& each) { shown += each.item.data.size() + other_fields; });
  for (const auto& each : next.remarks.draws)
    shown += (each.entries.size() + each.grants.size() + each.pity.size()) * other_fields;
  // Its row may be large for other reasons, such as lots.
  bytes_ += std::max(shown, next.stored_bytes * 7 / 8);
}

found_items find_in_inventory(const std::string& account, std::span<const item_ref> named,
                              const situation& s) {
  found_items found;
  for (const auto& [id, revision] : named) {
    const auto* last = s.books.find_item_in(account, id);
    if (last == nullptr || last->place != item_place::inventory) {
      if (last != nullptr && last->place == item_place::on_hold) s.books.await_time(account);
      keep_first(found.refused, refusal{error_code::item_not_held,
                                        why_not_held(account, id, last, s),
                                        {.account = account, .item = id}});
      continue;
    }
    const auto& now = found.items.emplace_back(*last).item;
    if (revision.value_or(now.revision) == now.revision) continue;
    keep_first(found.refused,
               refusal{error_code::item_changed,
                       fmt::format("expected revision {} of item {}, is at {}", *revision, id, now.revision),
                       {.account = account, .asset = now.asset, .item = id, .revision = now.revision}});
  }
  return found;
}

std::optional<refusal> check_tradable(const std::string& account, const amounts& assets,
                                      std::span<const item_record> moved, const situation& s) {
  if (s.request.force) return std::nullopt;
  const auto check = [&](const item& subject) -> std::optional<refusal> {
    // It is null for a pool, whose assets are checked once it is drawn.
    const auto* terms = find(s.catalog.assets, subject.asset);
    if (terms != nullptr && !terms->tradable)
      return not_tradable(account, subject, fmt::format("{} can't be traded", subject.asset));
    if (subject.bound) return not_tradable(account, subject, fmt::format("item {} is bound", subject.id));
    return std::nullopt;
  };
  std::optional<refusal> refused;
  for (const auto& [asset, units] : assets) keep_first(refused, check({.asset = asset}));
  for (const auto& each : moved) keep_first(refused, check(each.item));
  return refused;
}

std::optional<result> check_room_for_items(amount wanted, const situation& s) {
  if (wanted == 0 || wanted + made_so_far(s) <= max_items_made) return std::nullopt;
  return bad_request(s, "one request makes at most 1000 items");
}

std::optional<result> check_steps_are_new(const effects& made, const situation& s) {
  std::optional<result> failure;
  const auto check = [&](const std::vector<record>& records) {
    for (const auto& each : records) {
      const auto* taken = std::get_if<item_record>(&each);
      if (taken == nullptr || taken->item.id.empty() || taken->place == item_place::passed_on) continue;
      if (s.books.find_claim(step_claim(taken->item.id, taken->step)) == nullptr) continue;
      failure = reply_to(s.request, error_code::database,
                         fmt::format("the row of item {} is out of date; run an audit", taken->item.id));
    }
  };
  check(made.records);
  for (const auto& other : made.others) check(other.records);
  return failure;
}

outcome rule(const edit& op, const situation& s) {
  auto found = find_in_inventory(s.request.account, std::array{item_ref{op.item, op.revision}}, s);
  if (auto refused = check_not_frozen(s.owner(), s)) return *refused;
  if (auto refused = check_version(s)) return *refused;
  if (found.refused) return *found.refused;
  auto& edited = found.items.front().item;
  if (edited.bound && op.bound == false && !s.request.force)
    return not_tradable(s.request.account, edited, fmt::format("only force unbinds item {}", edited.id));
  ++edited.revision;
  edited.data = op.data.value_or(edited.data);
  edited.bound = op.bound.value_or(edited.bound);
  posting wallet{s};
  wallet.step(std::move(found.items.front()), item_place::inventory, 0);
  return wallet.finish();
}

outcome rule(const items& op, const situation& s) {
  if (!op.asset.empty() && !s.catalog.is_unique(op.asset)) return not_unique(op.asset, s);
  let_time_pass(s.request.account, s);
  s.books.await_time(s.request.account);
  // One more than the limit shows whether there is a next page.
  const auto after = op.after.value_or(op.newest_first ? std::numeric_limits<std::int64_t>::max() : 0);
  auto found = s.books.find_items({s.request.account, op.asset, after, op.limit + 1,
                                   op.newest_first ? item_order::newest_first : item_order::oldest_first});
  auto reply = reply_to(s.request);
  if (std::ssize(found) > op.limit) {
    found.pop_back();
    reply.next = found.back()->last.slot;
  }
  for (const auto* each : found) reply.items.push_back(each->last.item);
  return reply;
}

}  // namespace bursar::economy
