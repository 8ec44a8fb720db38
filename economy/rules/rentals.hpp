// A mark says when the first of an account's rented items lapses. So only a request that comes after that
// time, or takes that item away, asks about any. An item on hold lapses with its hold, and so is in hand
// again by the time that it is destroyed.
#pragma once

#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// As it is made now.
item to_item(const new_item&, const situation&);

/// Adds the mark to an entry's records, if what they do to items changes it.
void note_first_rental(const account_view&, std::vector<record>&, const situation&);

/// In hand or on hold.
amount count_rentals(const account_view&, const std::string& asset);

/// Adds the marks for so many more rentals of each asset, or fewer.
void add_rentals(const amounts& changes, const account_view&, std::vector<record>&, const situation&);

bool has_lapsed_rentals(const account_view&, timestamp now);

/// Up to `most` of those in hand whose time is up, in that order.
std::vector<item_record> lapsed_rentals(const account_view&, std::size_t most, const situation&);

/// Records an `expire` of those. False if more have lapsed, and the account is then behind.
bool expire_rentals(const std::string& account, std::size_t most, const situation&);

}  // namespace bursar::economy
