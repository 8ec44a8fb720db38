#include "economy/rules/deals.hpp"
#include "economy/rules/draws.hpp"
#include "economy/rules/sources.hpp"

namespace bursar::economy {
namespace {

/// The account's claim of a periodic reward, if its period is still open.
const marks::periodic_claim* open_claim(const reward& op, const reward_terms* terms, const situation& s) {
  const auto* last = op.source.empty() ? s.owner().find_mark<marks::periodic_claim>(op.reward) : nullptr;
  if (last == nullptr) return nullptr;
  // A reward that has left the catalog keeps the period that it was claimed in, so that a resend still
  // replays.
  const auto ends =
      terms != nullptr && terms->every ? s.catalog.calendar.end_of(*terms->every, last->at) : last->until;
  return ends && s.now >= *ends ? nullptr : last;
}

std::optional<result> check_source(const reward& op, const reward_terms& terms, const situation& s) {
  if (terms.every.has_value() == op.source.empty()) return std::nullopt;
  return bad_request(s, "reward {} {}", in_quotes(op.reward),
                     terms.every ? "is periodic and takes no source" : "needs a source");
}

}  // namespace

outcome rule(const reward& op, const situation& s) {
  const auto* terms = find(s.catalog.rewards, op.reward);
  if (const auto* claim = open_claim(op, terms, s)) {
    const position place{s.request.account, claim->sequence};
    const auto* first = s.books.find_row(place);
    return first != nullptr ? replay(*first, s) : missing_row(place, s);
  }
  if (terms == nullptr) return not_in_catalog(error_code::unknown_reward, "reward", op.reward, s);
  if (auto invalid = check_source(op, *terms, s)) return *invalid;
  if (auto invalid = check_room_for_deal(*terms, op.quantity, s)) return *invalid;
  if (auto invalid = check_payment(op.payment, terms->grants, s)) return *invalid;
  if (auto refused = check_not_frozen(s.owner(), s, freeze_reach::all)) return *refused;
  if (auto refused = check_version(s)) return *refused;
  if (!is_on_sale(*terms, s)) return not_on_sale(op.reward);
  if (auto refused = check_eligible(*terms, op.quantity, s)) return *refused;

  effects made;
  const bool takes_source = is_receipt(op, s.catalog);
  // A receipt may come again without its payment, as when a player restores purchases.
  const auto is_paid = [&](const auto& goods) { return s.catalog.is_paid(goods.first); };
  if (takes_source || (!op.source.empty() && std::ranges::any_of(terms->grants, is_paid))) {
    const auto source = find_source(op.source, s);
    if (source.is_taken()) {
      return refusal{error_code::source_taken,
                     "this source has been claimed already",
                     {.transaction = source.last_claim->transaction, .owner = source.last_claim->account}};
    }
    if (takes_source) made.records.emplace_back(claim_record{source_claim(op.source, source.links + 1)});
  }
  if (terms->every) {
    const marks::periodic_claim claimed{.at = s.now,
                                        .until = s.catalog.calendar.end_of(*terms->every, s.now)};
    made.records.emplace_back(put_mark(op.reward, claimed));
  }
  posting wallet{s};
  wallet.expect(op.payment);
  wallet.give_all(terms->grants, op.quantity);
  if (auto refused = wallet.check_caps()) return *refused;
  if (auto refused = wallet.check_room_for(terms->draws, op.quantity)) return *refused;
  make_draws(*terms, op.quantity, wallet, made, s);
  wallet.close(made);
  return made;
}

}  // namespace bursar::economy
