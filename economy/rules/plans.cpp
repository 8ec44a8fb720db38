#include "economy/rules/plans.hpp"

#include <fmt/format.h>

#include "economy/catalog/stock.hpp"
#include "economy/rules/archived.hpp"

namespace bursar::economy {
namespace {

refusal outdated_plan(std::string_view why, std::string by = {}) {
  return {error_code::already_refunded,
          fmt::format("the plan is out of date, since {}: make a new one", why),
          {.transaction = std::move(by)}};
}

/// Its refunds have then lost their claims, so the plan might miss one.
bool is_archived(const std::string& transaction, const account_view& account, const situation& s) {
  return may_be_archived(transaction, account) && find_transaction(transaction, account.id(), s) == nullptr;
}

std::optional<refusal> begin_plan(const plan_basis& plan, effects& made, const situation& s) {
  std::optional<refusal> refused;
  for (const auto& [account, traced] : plan.origins) {
    for (const auto& [id, links] : traced) {
      if (is_archived(id, s.books.account(account), s))
        keep_first(refused, outdated_plan(fmt::format("{} has been archived", in_quotes(id))));
      auto link = refund_claim(id, account, static_cast<std::size_t>(links) + 1);
      if (const auto* taken = s.books.find_claim(link))
        keep_first(refused,
                   outdated_plan(fmt::format("{} has taken from {}", taken->transaction, in_quotes(id)),
                                 taken->transaction));
      made.records.emplace_back(claim_record{std::move(link)});
    }
  }
  for (const auto& [id, lines] : plan.replaces) {
    if (lines == max_amount || !add_to_tally(plan_tally(id), max_amount - lines, max_amount, made, s))
      keep_first(refused, outdated_plan("an earlier plan has gone on"));
  }
  return refused;
}

}  // namespace

std::string plan_tally(std::string_view id) {
  return fmt::format("{}plan:{}", tally_prefix, id);
}

std::optional<outcome> join_plan(const adjust& op, const plan_basis& plan, effects& made,
                                 const situation& s) {
  const auto tally = plan_tally(std::to_string(plan.id));
  const bool has_begun = s.books.units_sold(tally) != 0;
  // A plan may have thousands of origins and of lines, so those are asked about only once it is known not to
  // have begun.
  if (s.books.has_untested_guess()) return reply_to(s.request);
  if (auto refused = has_begun ? std::nullopt : begin_plan(plan, made, s)) return *refused;
  if (!add_to_tally(tally, 1, max_amount, made, s)) return outdated_plan("a later plan has begun");
  const auto* last_refund = s.owner().find_mark<marks::refunds>();
  if (plan.seen_to && last_refund != nullptr && last_refund->sequence > *plan.seen_to)
    return outdated_plan("a refund has reached this account");
  for (const auto& [asset, change] : op.changes) {
    const auto* last = s.owner().find_mark<marks::plan>(asset);
    if (plan.seen_to && last != nullptr && last->id != plan.id && last->sequence > *plan.seen_to)
      return outdated_plan(fmt::format("another plan has taken {} from this account", asset));
    made.records.emplace_back(put_mark(asset, marks::plan{plan.id, s.now}));
  }
  return std::nullopt;
}

}  // namespace bursar::economy
