#include "economy/rules/refunds/earlier.hpp"

#include <fmt/format.h>

namespace bursar::economy {
namespace {

bool may_be_refunded(const entry& stored, const situation& s) {
  if (stored.remarks.refusal || s.books.is_pending(stored)) return false;
  if (summary_of(*stored.request).refunds == refundable::no) return false;
  if (stored.kind() == entry_kind::batch) return true;
  // A refund of schema 1 left no mark, and another account would have to be loaded for its own.
  if (stored.is_of_schema_1() || stored.account != s.request.account) return true;
  const auto* stretch = s.owner().find_mark<marks::refunds>();
  return stretch != nullptr && stretch->first <= stored.sequence && stored.sequence < stretch->sequence;
}

}  // namespace

earlier_refunds find_refunds(const std::string& transaction, const std::string& account, const situation& s) {
  const auto chain =
      s.books.find_chain([&](std::size_t link) { return refund_claim(transaction, account, link); },
                         [](const entry& link) { return link.remarks.units_left == 0; });
  earlier_refunds found;
  for (const auto* link : chain) {
    found.transactions.push_back(link->transaction);
    found.units_left = link->remarks.units_left;
    found.ends_in_plan = !is_any_of<refund>(*link->request);
    link->for_each<debt_record>(
        [&](const debt_record& each) { add_capped(found.owed[each.asset], each.owed); });
  }
  return found;
}

refusal already_refunded(const std::string& transaction, const earlier_refunds& earlier) {
  const auto& last = earlier.transactions.back();
  if (earlier.have_undone_all())
    return {error_code::already_refunded,
            earlier.ends_in_plan
                ? fmt::format("a plan has taken back what {} gave, from {} on; trace it for what is left",
                              transaction, last)
                : fmt::format("{} was refunded by {}", transaction, last),
            {.transaction = last}};
  return {error_code::already_refunded,
          fmt::format("{} has only {} left to refund, after {}", transaction, earlier.units_left, last),
          {.left = earlier.units_left, .transaction = last}};
}

std::vector<std::string> refunds_of(const entry& stored, const situation& s) {
  if (!may_be_refunded(stored, s)) return {};
  auto found = find_refunds(stored.transaction, stored.account, s);
  if (found.ends_in_plan) found.transactions.pop_back();
  return std::move(found.transactions);
}

void link_refund(const entry& original, const earlier_refunds& earlier, std::vector<record>& records,
                 const situation& s) {
  records.emplace_back(
      claim_record{refund_claim(original.transaction, original.account, earlier.transactions.size() + 1)});
  if (original.remarks.batch) return;
  const auto* stretch = s.books.account(original.account).find_mark<marks::refunds>();
  const auto first = stretch != nullptr ? std::min(stretch->first, original.sequence) : original.sequence;
  records.emplace_back(put_mark("", marks::refunds{first, s.now}));
}

}  // namespace bursar::economy
