#include "economy/rules/refunds/earlier.hpp"

#include <fmt/format.h>

#include "economy/rules/moves/homes.hpp"
#include "economy/rules/receipts/sources.hpp"

namespace bursar::economy {
namespace {

bool may_be_refunded(const entry& stored, const situation& s) {
  if (stored.remarks.refusal) return false;
  if (summary_of(*stored.request).refunds == refundable::no) return false;
  if (stored.kind() == entry_kind::batch) return true;
  // A refund of schema 1 left no mark, and another account would have to be loaded for its own.
  if (stored.is_of_schema_1() || stored.account != s.request.account || is_closed(s.owner())) return true;
  const auto* stretch = s.owner().find_mark<marks::refunds>();
  return stretch != nullptr && stretch->first <= stored.sequence && stored.sequence < stretch->sequence;
}

earlier_refunds refunds_before_import(const entry& original) {
  const auto* carried = original.last<carried_record>();
  if (carried == nullptr || !carried->receipt->refunded) return {};
  const auto& undone = carried->receipt->refunded.value();
  return {.transactions = {original.transaction},
          .units_left = undone.units_left.value_or(0),
          .plan = undone.by_plan ? original.transaction : "",
          .has_chargebacks = true};
}

earlier_refunds with_chain(earlier_refunds found, const std::string& transaction, const std::string& account,
                           const situation& s) {
  for (const auto* link :
       s.books.find_chain([&](std::size_t number) { return refund_claim(transaction, account, number); }))
    found.add(*link);
  return found;
}

}  // namespace

void earlier_refunds::add(const entry& link) {
  links.push_back(&link);
  if (!is_any_of<refund, chargeback>(*link.request)) {
    if (plan.empty()) plan = link.transaction;
    return;
  }
  transactions.push_back(link.transaction);
  units_left = link.remarks.units_left;
  link.for_each<debt_record>([&](const debt_record& each) { add_capped(owed[each.asset], each.owed); });
  const auto* notice = std::get_if<chargeback>(&link.request->op);
  has_chargebacks = has_chargebacks || notice != nullptr;
  if (notice == nullptr || !is_reversal(*notice)) return;
  transactions.clear();
  owed.clear();
}

earlier_refunds find_refunds(const std::string& transaction, const std::string& account, const situation& s) {
  return with_chain({}, transaction, account, s);
}

earlier_refunds find_refunds(const entry& original, const situation& s) {
  auto found = refunds_before_import(original);
  if (!s.books.is_pending(original))
    return with_chain(std::move(found), original.transaction, original.account, s);
  // Only a chargeback knows its id before the commit.
  for (const auto& later : s.books.entries()) {
    if (const auto* done = later.last<receipt_record>(); done != nullptr && done->of == original.transaction)
      found.add(later);
  }
  return found;
}

refusal already_refunded(const std::string& transaction, const earlier_refunds& earlier) {
  if (!earlier.plan.empty()) {
    return {error_code::already_refunded,
            fmt::format("a plan has taken back what {} gave, from {} on; trace it for what is left",
                        transaction, earlier.plan),
            {.transaction = earlier.plan}};
  }
  const auto& last = earlier.transactions.back();
  if (last == transaction && earlier.have_undone_all())
    return {
        error_code::already_refunded, fmt::format("{} was refunded before it was imported", transaction), {}};
  if (earlier.have_undone_all())
    return {error_code::already_refunded,
            fmt::format("{} was refunded by {}", transaction, last),
            {.transaction = last}};
  return {error_code::already_refunded,
          fmt::format("{} has only {} left to refund, after {}", transaction, earlier.units_left, last),
          {.left = earlier.units_left, .transaction = last}};
}

std::vector<std::string> refunds_of(const entry& stored, const situation& s) {
  if (!may_be_refunded(stored, s)) return {};
  auto found = find_refunds(stored, s).transactions;
  std::erase(found, stored.transaction);
  return found;
}

void link_refund(const entry& original, const earlier_refunds& earlier, const account_view& home,
                 std::vector<record>& records, const situation& s) {
  records.emplace_back(
      claim_record{refund_claim(original.transaction, original.account, earlier.links.size() + 1)});
  const bool is_its_own = original.account == home.id();
  if (!is_its_own) records.emplace_back(adopted_record{original.account});
  if (original.remarks.batch) return;
  const auto* stretch = home.find_mark<marks::refunds>();
  const auto refunded = is_its_own ? original.sequence : home.next_sequence();
  const auto first = stretch != nullptr ? std::min(stretch->first, refunded) : refunded;
  records.emplace_back(put_mark("", marks::refunds{first, s.now}));
}

}  // namespace bursar::economy
