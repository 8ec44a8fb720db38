// What an account has bought towards a limit, and claimed of a periodic reward, under all their names.
#pragma once

#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// For a stored name of `lineage::limits`.
mark_id mark_of_limit(std::string stored);

/// The marks that add up to the account's count with this `name_of_limit`.
std::vector<const marks::limit*> parts_of_limit(const account_view&, const std::string& name, const catalog&);

/// What sets that count to 0, unless it has no marks. The counts that it follows stay, since others may too.
std::optional<mark_record> forget_limit(const std::string& name, const situation&);

struct limit_use {
  /// In the cycle that is open.
  amount bought = 0;
  std::optional<timestamp> resets_at{};
  /// What counts `units` more.
  mark_record next{};
};

limit_use use_of_limit(const std::string& offer, const purchase_limit&, const situation&, amount units = 0);

/// A limit's mark with an earlier sale taken off each count that still includes it.
marks::limit without_sale(marks::limit counted, timestamp sold_at, amount units, const calendar&);

/// A limit's mark with another account's purchases too, as far as their cycles are still open. Of two
/// durations, the later goes on.
marks::limit with_purchases_of(const marks::limit& own, const marks::limit& other, const calendar&,
                               timestamp now);

struct last_claim {
  /// Null if there is none.
  const marks::periodic_claim* mark = nullptr;
  /// The reward's id at the time.
  std::string reward{};
};

last_claim find_last_claim(const account_view&, const std::string& reward, const catalog&);

}  // namespace bursar::economy
