#include "books/audit/schema_1.hpp"

#include "books/audit/findings.hpp"
#include "economy/request/requests.hpp"

namespace bursar::books {
namespace {

economy::mark_record old_limit_mark(const economy::entry& bought, const economy::account_changes& before,
                                    const economy::calendar& calendar, economy::cycle per) {
  const auto& op = std::get<purchase>(bought.request->op);
  economy::marks::limit made{op.quantity, bought.time, bought.sequence};
  if (const auto* last = before.find_mark<economy::marks::limit>(op.offer);
      last != nullptr && !calendar.has_ended(per, last->at, bought.time)) {
    made.bought = wrapping_sum(made.bought, last->bought);
    made.at = std::max(last->at, bought.time);
  }
  made.until = calendar.end_of(per, made.at);
  return economy::put_mark(op.offer, made);
}

}  // namespace

std::optional<std::string> possible_claim(const economy::entry& old) {
  if (!old.is_applied()) return std::nullopt;
  const auto& op = old.request->op;
  if (const auto* undone = std::get_if<refund>(&op)) return economy::refund_claim(undone->of, old.account);
  if (const auto* claimed = std::get_if<reward>(&op)) return economy::source_claim(claimed->source);
  return std::nullopt;
}

std::optional<economy::sale_record> old_sale(const economy::entry& old) {
  const auto* bought = std::get_if<purchase>(&old.request->op);
  if (bought == nullptr || old.remarks.stock_units == 0) return std::nullopt;
  return economy::sale_record{bought->offer, old.remarks.stock_units};
}

bool old_records::fill_in(store& db, economy::entry& old, const economy::account_changes& before) {
  auto& records = old.records.emplace();
  if (!old.is_applied()) return true;
  const auto& asked = *old.request;
  const auto add_claim = [&] { records.emplace_back(economy::claim_record{possible_claim(old).value()}); };
  if (auto sale = old_sale(old)) records.emplace_back(std::move(*sale));
  if (economy::is_any_of<refund>(asked)) add_claim();
  if (economy::is_any_of<freeze, unfreeze>(asked)) {
    const auto reach =
        economy::is_any_of<freeze>(asked) ? economy::freeze_reach::outgoings : economy::freeze_reach::none;
    records.emplace_back(economy::put_mark("", economy::marks::freeze{reach, old.time, old.sequence}));
  }
  if (!economy::is_any_of<purchase, reward>(asked)) return true;

  const auto* known = catalogs_.find(db, old.catalog_version, terms_in);
  if (known == nullptr) return false;
  if (const auto* bought = std::get_if<purchase>(&asked.op)) {
    if (const auto* per = economy::find(known->limits, bought->offer))
      records.emplace_back(old_limit_mark(old, before, known->calendar, *per));
    return true;
  }
  const auto& id = std::get<reward>(asked.op).reward;
  if (known->exclusive.contains(id)) add_claim();
  if (const auto* every = economy::find(known->periodic, id)) {
    const economy::marks::periodic_claim set{old.time, old.sequence,
                                             known->calendar.end_of(*every, old.time)};
    records.emplace_back(economy::put_mark(id, set));
  }
  return true;
}

std::pair<old_records::terms, std::size_t> old_records::terms_in(const economy::catalog& whole) {
  terms kept;
  kept.calendar = whole.calendar;
  for (const auto& [id, offer] : whole.offers) {
    if (offer.limit) kept.limits[id] = offer.limit->per;
  }
  for (const auto& [id, each] : whole.rewards) {
    if (each.every) kept.periodic[id] = *each.every;
    if (each.exclusive) kept.exclusive.insert(id);
  }
  const auto size = kept.limits.size() + kept.periodic.size() + kept.exclusive.size();
  return {std::move(kept), size};
}

}  // namespace bursar::books
