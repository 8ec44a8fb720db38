#include <limits>
#include <utility>

#include "economy/rules/archived.hpp"
#include "economy/rules/bags.hpp"
#include "economy/rules/counts.hpp"
#include "economy/rules/dry_runs.hpp"
#include "economy/rules/items.hpp"
#include "economy/rules/moves/homes.hpp"
#include "economy/rules/receipts/story.hpp"
#include "economy/rules/refunds/earlier.hpp"
#include "economy/rules/regen.hpp"
#include "economy/rules/staff.hpp"
#include "economy/rules/time.hpp"

namespace bursar::economy {
namespace {

/// In the account or, failing that, in one that has been merged with it: a refund names transactions of both.
const entry* find_among_merged(const situation& s, const auto& find_in) {
  if (const auto* own = find_in(s.request.account)) return own;
  for (const auto& account : family_of(home_of(s.request.account, s))) {
    if (const auto* found = account != s.request.account ? find_in(account) : nullptr) return found;
  }
  return nullptr;
}

const entry* look_up(const lookup& op, const situation& s) {
  if (!s.request.key.empty()) return s.books.find_key({s.request.account, s.request.key});
  if (!op.transaction.empty())
    return find_among_merged(
        s, [&](const auto& account) { return find_transaction(op.transaction, account, s); });
  if (op.reward.empty()) return find_source(op.source, s).last_claim;
  if (!op.source.empty())
    return find_among_merged(s, [&](const auto& account) {
      const entry* found = nullptr;
      for (const auto& id : s.catalog.ids_of_reward(op.reward))
        found = found != nullptr ? found : s.books.find_key({account, claim_key(id, op.source)});
      return found;
    });
  const auto last = find_last_claim(s.owner(), op.reward, s.catalog);
  if (last.mark == nullptr) return nullptr;
  // A merge or an import may have brought the mark.
  return find_among_merged(s, [&](const std::string& account) {
    const auto* mark = s.books.account(account).find_mark<marks::periodic_claim>(last.reward);
    const bool is_that = mark != nullptr && mark->at == last.mark->at;
    const auto* row = is_that ? s.books.find_row({account, mark->sequence}) : nullptr;
    return row != nullptr && is_any_of<reward>(*row->request) ? row : nullptr;
  });
}

/// For a lookup that found nothing: says whether it may be in the archive, or is known to be.
void point_to_archive(const lookup& op, result& reply, const situation& s) {
  // Receipts stay.
  if (s.request.key.empty() && op.transaction.empty() && op.reward.empty()) return;
  const auto& end = s.owner().archived();
  if (!s.owner().has_old_keys()) return;
  if (!op.transaction.empty()) {
    if (!may_be_archived(op.transaction, s.owner())) return;
  } else if (s.request.key.empty() && op.source.empty()) {
    reply.archived = find_last_claim(s.owner(), op.reward, s.catalog).mark != nullptr;
    if (!reply.archived) return;
  } else {
    reply.archived = std::ranges::any_of(s.catalog.ids_of_reward(op.reward), [&](const std::string& id) {
      const auto key = s.request.key.empty() ? claim_key(id, op.source) : s.request.key;
      return s.books.find_archived_key({s.request.account, key}) != nullptr;
    });
  }
  if (end.sequence != 0) reply.archived_before = end.before;
}

outcome look_up_item(const lookup& op, const situation& s) {
  auto reply = reply_to(s.request);
  const auto* placed = s.books.find_item(op.item);
  const auto archived_before = s.books.find_archived_before();
  if (placed == nullptr) {
    // A destroyed item leaves with its last entry.
    reply.archived_before = archived_before;
    return reply;
  }
  reply.item = placed->last.item;
  if (placed->last.place != item_place::destroyed && !has_lapsed(placed->last.item, s.now))
    reply.owner = placed->at.account;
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
    if (taken == nullptr) {
      reply.archived_before = archived_before;
      if (step == oldest && archived_before) reply.next.reset();
      continue;
    }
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

result list_staff_writes(const situation& s) {
  auto reply = reply_to(s.request);
  if (has_archived_staff_writes(s.owner())) reply.archived_before = s.owner().archived().before;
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
  if (is_closed(account)) {
    const auto& home = home_of(account.id(), s).id();
    reply.closed = true;
    reply.into = home != account.id() ? home : "";
    return reply;
  }
  reply.expiring = expiries_in(account, s);
  for (const auto& asset : s.catalog.index.regenerating) {
    if (const auto next = regen_due_to(account, asset, s).next) reply.next_regen[asset] = *next;
  }
  for (const auto& [id, bag] : s.catalog.bags) reply.bags[id] = use_of_bag(id, account, s.catalog);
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
  const page wanted{account.id(),
                    op.before.value_or(std::numeric_limits<sequence_number>::max()),
                    op.limit + 1,
                    op.include_refused,
                    filter_of(op, s.catalog),
                    account.archived()};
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
  if (const auto& end = wanted.after; !reply.next && end.sequence != 0 && wanted.filter.since < end.before &&
                                      wanted.filter.after_version < end.version)
    reply.archived_before = end.before;
  return reply;
}

outcome rule(const lookup& op, const situation& s) {
  if (!op.item.empty()) return look_up_item(op, s);
  auto reply = reply_to(s.request);
  if (op.receipt) add_story(op.source, reply, s);
  const auto* found = look_up(op, s);
  if (has_failed(reply)) return reply;
  if (found == nullptr) {
    point_to_archive(op, reply, s);
    return reply;
  }
  auto stored = result_with_steps(*found, s);
  if (has_failed(stored)) return stored;
  if (stored.error == error_code::archived) {
    // Some of its steps or sides are.
    reply.archived_before = stored.archived_before;
    stored = to_result(*found);
  }
  add_refunds(*found, stored, s);
  reply.transactions.push_back({std::move(stored), *found->request});
  return reply;
}

}  // namespace bursar::economy
