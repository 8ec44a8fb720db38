#include <limits>

#include "economy/rules/expiry.hpp"
#include "economy/rules/items.hpp"
#include "economy/rules/refunds/earlier.hpp"
#include "economy/rules/regen.hpp"
#include "economy/rules/sources.hpp"
#include "economy/rules/time.hpp"

namespace bursar::economy {
namespace {

const entry* look_up(const lookup& op, const situation& s) {
  if (!s.request.key.empty()) return s.books.find_key({s.request.account, s.request.key});
  if (op.reward.empty()) return find_source(op.source, s).last_claim;
  if (!op.source.empty()) return s.books.find_key({s.request.account, claim_key(op.reward, op.source)});
  const auto* last_claim = s.owner().find_mark(periodic_mark(op.reward));
  return last_claim != nullptr ? s.books.find_row({s.request.account, last_claim->sequence}) : nullptr;
}

/// `reply` is its `result_with_steps`.
void add_refunds(const entry& stored, result& reply, const situation& s) {
  reply.refunded_by = refunds_of(stored, s);
  for (std::size_t step = 0; step < reply.steps.size(); ++step) {
    const auto& place = stored.remarks.batch.value().steps.at(step);
    if (place.sequence != 0) add_refunds(*s.books.find_row(place), reply.steps[step], s);
  }
}

}  // namespace

outcome rule(const balance&, const situation& s) {
  const auto& account = s.owner();
  auto reply = reply_to(s.request);
  // A read writes nothing, so it gives the stored version.
  reply.version = account.version();
  let_time_pass(account.id(), s);
  s.books.await_time(account.id());
  reply.balances = account.holdings();
  reply.on_hold = account.all_on_hold();
  reply.debts = account.debts();
  std::erase_if(reply.debts,
                [&](const auto& each) { return s.catalog.terms_of(each.first).has_expired(s.now); });
  reply.frozen = is_frozen(account);
  reply.expiring = expiries_in(account, s);
  for (const auto& asset : s.catalog.index.regenerating) {
    if (const auto next = regrowth_of(account, asset, s).next) reply.next_regen[asset] = *next;
  }
  return reply;
}

outcome rule(const history& op, const situation& s) {
  // One more than the limit shows whether there is a next page.
  auto [entries, cut_at] =
      s.books.find_page({s.request.account, op.before.value_or(std::numeric_limits<sequence_number>::max()),
                         op.limit + 1, op.include_refused});
  auto reply = reply_to(s.request);
  reply.next = cut_at;
  page_room room;
  for (const auto* stored : entries) {
    if (std::ssize(reply.transactions) == op.limit || !room.takes(*stored)) {
      reply.next = entries[reply.transactions.size() - 1]->sequence;
      break;
    }
    reply.transactions.emplace_back(to_transaction(*stored)).result.refunded_by = refunds_of(*stored, s);
  }
  return reply;
}

outcome rule(const lookup& op, const situation& s) {
  if (!op.item.empty()) return look_up_item(op, s);
  auto reply = reply_to(s.request);
  const auto* found = look_up(op, s);
  if (found == nullptr) return reply;
  auto stored = result_with_steps(*found, s);
  if (has_failed(stored)) return stored;
  add_refunds(*found, stored, s);
  reply.transactions.push_back({std::move(stored), *found->request});
  return reply;
}

}  // namespace bursar::economy
