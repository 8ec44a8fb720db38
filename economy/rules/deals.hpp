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

inline amount left_of(amount max, amount used) {
  return std::max(max - used, amount{0});
}

}  // namespace bursar::economy
