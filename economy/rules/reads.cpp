#include <limits>
#include <utility>

#include "economy/rules/dry_runs.hpp"
#include "economy/rules/items.hpp"
#include "economy/rules/receipts/story.hpp"
#include "economy/rules/refunds/earlier.hpp"
#include "economy/rules/staff.hpp"
#include "economy/rules/time.hpp"

namespace bursar::economy {
namespace {

const entry* look_up(const lookup& op, const situation& s) {
  if (!s.request.key.empty()) return s.books.find_key({s.request.account, s.request.key});
  if (!op.transaction.empty()) return find_transaction(op.transaction, s);
  if (op.reward.empty()) return find_source(op.source, s).last_claim;
  if (!op.source.empty()) return s.books.find_key({s.request.account, claim_key(op.reward, op.source)});
  const auto* last_claim = s.owner().find_mark<marks::periodic_claim>(op.reward);
  return last_claim != nullptr ? s.books.find_row({s.request.account, last_claim->sequence}) : nullptr;
}

outcome look_up_item(const lookup& op, const situation& s) {
  auto reply = reply_to(s.request);
  const auto* placed = s.books.find_item(op.item);
  if (placed == nullptr) return reply;
  reply.item = placed->last.item;
  if (placed->last.place != item_place::destroyed) reply.owner = placed->at.account;
  const auto newest = std::min(placed->last.step, op.after.value_or(max_amount) - 1);
  const auto oldest = std::max<std::int64_t>(newest - op.limit + 1, 1);
  if (oldest > 1) reply.next = oldest;
  page_room room;
  for (auto step = newest; step >= oldest; --step) {
    if (room.is_full()) {
      reply.next = step + 1;
      break;
    }
    // The audit names a step that is lost. The rest of the trail is still of use.
    const auto* taken = s.books.find_claim(step_claim(op.item, step));
    if (taken == nullptr) continue;
    room.add(*taken);
    reply.trail.emplace_back(to_transaction(*taken)).result.refunded_by = refunds_of(*taken, s);
  }
  return reply;
}

/// `reply` is its `result_with_steps`.
void add_refunds(const entry& stored, result& reply, const situation& s) {
  reply.refunded_by = refunds_of(stored, s);
  for (std::size_t step = 0; step < reply.steps.size(); ++step) {
    const auto& place = stored.remarks.batch->steps.at(step);
    if (place.sequence != 0) add_refunds(*s.books.find_row(place), reply.steps[step], s);
  }
}

std::optional<result> check_named(const std::string& asset_or_pool, const situation& s) {
  return check_declared({{asset_or_pool, 1}}, s, pools::allowed);
}

void keep_only(const std::vector<std::string>& names, result& reply, const situation& s) {
  std::set<std::string> wanted;
  for (const auto& name : names)
    std::ranges::move(s.catalog.members_of(name), std::inserter(wanted, wanted.end()));
  const auto sift = [&](auto&... by_asset) {
    (std::erase_if(by_asset, [&](const auto& each) { return !wanted.contains(each.first); }), ...);
  };
  sift(reply.balances, reply.on_hold, reply.debts, reply.expiring, reply.next_regen);
}

history_filter filter_of(const history& op, const catalog& terms) {
  history_filter filter{.ops = op.ops,
                        .since = op.since.value_or(timestamp::min()),
                        .until = op.until.value_or(timestamp::max()),
                        .after_version = op.after_version.value_or(-1)};
  if (op.asset.empty()) return filter;
  filter.assets = terms.members_of(op.asset);
  // A refusal names the pool itself.
  if (terms.pools.contains(op.asset)) filter.assets.push_back(op.asset);
  return filter;
}

result list_staff_writes(const situation& s) {
  auto reply = reply_to(s.request);
  page_room room;
  for (const auto* stored : last_staff_writes(s)) {
    if (room.is_full()) break;
    room.add(*stored);
    reply.transactions.emplace_back(to_transaction(*stored)).result.refunded_by = refunds_of(*stored, s);
  }
  return reply;
}

}  // namespace

outcome rule(const balance& op, const situation& s) {
  const auto& account = s.owner();
  for (const auto& name : op.only) {
    if (auto invalid = check_named(name, s)) return *invalid;
  }
  auto reply = reply_to(s.request);
  // A read writes nothing, so it gives the stored version.
  reply.version = account.version();
  let_time_pass(account.id(), s);
  s.books.await_time(account.id());
  reply.balances = account.balances();
  reply.on_hold = account.all_on_hold();
  reply.debts = account.debts();
  std::erase_if(reply.debts,
                [&](const auto& each) { return s.catalog.terms_of(each.first).has_expired(s.now); });
  reply.frozen = freeze_of(account) != freeze_reach::none;
  reply.frozen_all = freeze_of(account) == freeze_reach::all;
  reply.expiring = expiries_in(account, s);
  for (const auto& asset : s.catalog.index.regenerating) {
    if (const auto next = regen_due_to(account, asset, s).next) reply.next_regen[asset] = *next;
  }
  if (!op.only.empty()) keep_only(op.only, reply, s);
  return reply;
}

outcome rule(const history& op, const situation& s) {
  const auto& account = s.owner();
  if (auto invalid = op.asset.empty() ? std::nullopt : check_named(op.asset, s)) return *invalid;
  if (op.by_staff) return list_staff_writes(s);
  const auto first_due = account.next_sequence();
  if (op.include_due) {
    let_time_pass(account.id(), s);
    s.books.await_time(account.id());
  }
  // One more than the limit shows whether there is a next page.
  const page wanted{account.id(), op.before.value_or(std::numeric_limits<sequence_number>::max()),
                    op.limit + 1, op.include_refused, filter_of(op, s.catalog)};
  const auto [entries, cut_at] = s.books.find_page(wanted);
  auto reply = reply_to(s.request);
  reply.next = cut_at;
  page_room room;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const auto& stored = *entries[index];
    if (std::cmp_equal(index, op.limit) || room.is_full()) {
      reply.next = entries[index - 1]->sequence;
      break;
    }
    room.add(stored);
    if (!wanted.filter.passes(stored)) continue;
    auto& listed = reply.transactions.emplace_back(to_transaction(stored)).result;
    listed.refunded_by = refunds_of(stored, s);
    if (stored.sequence >= first_due) show_as_dry_run(listed, s);
  }
  return reply;
}

outcome rule(const lookup& op, const situation& s) {
  if (!op.item.empty()) return look_up_item(op, s);
  auto reply = reply_to(s.request);
  if (op.receipt) add_story(op.source, reply, s);
  const auto* found = look_up(op, s);
  if (found == nullptr || has_failed(reply)) return reply;
  auto stored = result_with_steps(*found, s);
  if (has_failed(stored)) return stored;
  add_refunds(*found, stored, s);
  reply.transactions.push_back({std::move(stored), *found->request});
  return reply;
}

}  // namespace bursar::economy
