#include "economy/rules/archived.hpp"
#include "economy/rules/counts.hpp"
#include "economy/rules/deals.hpp"
#include "economy/rules/draws.hpp"
#include "economy/rules/moves/homes.hpp"
#include "economy/rules/receipts/chargebacks.hpp"

namespace bursar::economy {
namespace {

/// The account's claim of a periodic reward, if its period is still open.
const marks::periodic_claim* open_claim(const reward& op, const reward_terms* terms, const situation& s) {
  const auto* last = op.source.empty() ? find_last_claim(s.owner(), op.reward, s.catalog).mark : nullptr;
  if (last == nullptr) return nullptr;
  // A reward that has left the catalog keeps the period that it was claimed in, so that a resend still
  // replays.
  const auto ends =
      terms != nullptr && terms->every ? s.catalog.calendar.end_of(*terms->every, last->at) : last->until;
  return ends && s.now >= *ends ? nullptr : last;
}

/// The replay of a claim of the same source that has another key: one under another of the reward's ids, or
/// by an account that has been merged into this one.
std::optional<result> replay_kindred_claim(const reward& op, const situation& s) {
  if (op.source.empty()) return std::nullopt;
  for (const auto& id : s.catalog.ids_of_reward(op.reward)) {
    for (auto& account : id == op.reward ? merged_into(s.owner()) : family_of(s.owner())) {
      const owned_key key{std::move(account), claim_key(id, op.source)};
      if (const auto* first = s.books.find_key(key)) return replay(*first, s);
      const bool is_own = key.account == s.request.account;
      if ((is_own ? s.books.find_archived_key(key) : s.books.find_archived_key_of_closed(key)) != nullptr)
        return archived_replay(error_code::none, s);
    }
  }
  return std::nullopt;
}

std::optional<result> check_source(const reward& op, const reward_terms& terms, const situation& s) {
  if (terms.every.has_value() == op.source.empty()) return std::nullopt;
  return bad_request(s, "reward {} {}", in_quotes(op.reward),
                     terms.every ? "is periodic and takes no source" : "needs a source");
}

/// A payment far above the list price was most likely given in another unit.
std::optional<result> check_list_price(const reward& op, const reward_terms& terms, const situation& s) {
  constexpr amount most_times_the_price = 5;
  if (!op.payment)
    return bad_request(s, "reward {} has a list_price, so its claim needs a payment", in_quotes(op.reward));
  const auto* listed = find(terms.list_price, op.payment->currency);
  if (listed == nullptr ||
      op.payment->amount <= capped_product(capped_product(*listed, most_times_the_price), op.quantity))
    return std::nullopt;
  return bad_request(s,
                     "payment: {} is more than five times the list price of {} {} for each unit: count in "
                     "the currency's smallest unit",
                     op.payment->amount, *listed, op.payment->currency);
}

std::optional<refusal> take_source(const reward& op, effects& made, const situation& s) {
  const auto source = find_source(op.source, s);
  if (source.is_taken) {
    return refusal{error_code::source_taken,
                   "this source has been claimed already",
                   {.transaction = source.last_claim->transaction,
                    .owner = home_of(source.last_claim->account, s).id()}};
  }
  const auto& notice = source.last_notice;
  if (notice && !notice->money && notice->quantity.value_or(op.quantity) == op.quantity)
    return charged_back(op.source);
  if (!is_receipt(op, s.catalog)) return std::nullopt;
  made.records.emplace_back(source.next_link());
  made.remarks.follows_a_notice = notice && !is_reversal(*notice);
  return std::nullopt;
}

}  // namespace

outcome rule(const reward& op, const situation& s) {
  const auto* terms = find(s.catalog.rewards, op.reward);
  if (const auto* claim = open_claim(op, terms, s)) {
    const position place{s.request.account, claim->sequence};
    const auto* first = s.books.find_row(place);
    if (first != nullptr && is_any_of<reward>(*first->request)) return replay(*first, s);
    // Otherwise a merge or an import has brought the claim.
    const bool is_known = first != nullptr || place.sequence <= s.owner().archived().sequence;
    return is_known ? archived_replay(error_code::none, s) : missing_row(place, s);
  }
  if (auto first = replay_kindred_claim(op, s)) return std::move(*first);
  if (terms == nullptr) return not_in_catalog(error_code::unknown_reward, "reward", op.reward, s);
  if (auto invalid = check_source(op, *terms, s)) return *invalid;
  if (auto invalid = check_room_for_deal(*terms, op.quantity, s)) return *invalid;
  if (auto invalid = terms->list_price.empty() ? check_payment(op.payment, terms->grants, s)
                                               : check_list_price(op, *terms, s))
    return *invalid;
  if (auto refused = check_not_frozen(s.owner(), s, freeze_reach::all)) return *refused;
  if (auto refused = check_version(s)) return *refused;
  if (!is_on_sale(*terms, s)) return not_on_sale(op.reward);
  if (auto refused = check_eligible(*terms, op.quantity, s)) return *refused;
  const auto plan = plan_draws(*terms, op.quantity, s.owner(), s.catalog);
  if (auto refused = check_boxes(plan, s)) return *refused;

  effects made;
  // A receipt may come again without its payment, as when a player restores purchases.
  const auto is_paid = [&](const auto& goods) { return s.catalog.is_paid(goods.first); };
  if (is_receipt(op, s.catalog) || (!op.source.empty() && std::ranges::any_of(terms->grants, is_paid))) {
    if (auto refused = take_source(op, made, s)) return *refused;
  }
  if (terms->every) {
    const marks::periodic_claim claimed{.at = s.now,
                                        .until = s.catalog.calendar.end_of(*terms->every, s.now)};
    made.records.emplace_back(put_mark(op.reward, claimed));
  }
  posting wallet{s};
  wallet.expect(op.payment);
  wallet.give_all(terms->grants, op.quantity);
  if (auto refused = wallet.check_caps(plan)) return *refused;
  make_draws(*terms, op.quantity, wallet, made, s);
  wallet.close(made);
  return made;
}

}  // namespace bursar::economy
