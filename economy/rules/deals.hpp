// What the rules of offers and rewards share, with `shop`, which must foretell them.
#pragma once

#include "economy/catalog/stock.hpp"
#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// Whether its dates allow it. An offer also ends when any of its goods, its prizes or its price expires.
bool is_on_sale(const deal_terms&, const situation&);
bool is_on_sale(const offer_terms&, const situation&);

refusal not_on_sale(const std::string& id);

/// `not_eligible` unless the account meets `requires` and `unless`, and would for each unit in turn. For what
/// comes once a day, a unit that lasts whole days counts on just so many days of the calendar.
std::optional<refusal> check_eligible(const offer_terms&, amount quantity, const situation&);
std::optional<refusal> check_eligible(const reward_terms&, amount quantity, const situation&);

/// The count that its stock is held against. A new calendar doesn't take that back to an earlier date.
stock_period current_stock(const std::string& id, const offer_terms&, const situation&);

/// Where an account's purchases of this offer are counted.
mark_id id_of_limit(const std::string& offer, const purchase_limit&);

/// The account's count as of now, with `units` more: what was counted in a cycle that has ended is gone.
marks::limit count_in_cycle(const mark_id&, cycle, const situation&, amount units = 0);

/// A limit's mark with an earlier sale taken off each count that still includes it.
marks::limit without_sale(marks::limit counted, timestamp sold_at, amount units, const calendar&);

/// A limit's mark with another account's purchases too, as far as their cycles are still open. Of two
/// durations, the later goes on.
marks::limit with_purchases_of(const marks::limit& own, const marks::limit& other, const situation&);

inline amount left_of(amount max, amount used) {
  return std::max(max - used, amount{0});
}

}  // namespace bursar::economy
