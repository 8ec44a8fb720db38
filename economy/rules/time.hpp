// What time does to an account is entries that nobody asked for. They come before a request's own.
//
// A request makes a bounded number of them, and the account may then be behind. A request goes on all the
// same, unless its answer depends on the rest: see `draft::await_time`.
#pragma once

#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// Records what is due in the account: an `initial`, releases as far as the request's allowance goes, each
/// `expire` and a `regen`. The request is postponed until no rented item is left that has lapsed.
void let_time_pass(const std::string& account, const situation&);

/// False only if none of its balance has. It takes no longer for an account that has many assets.
bool may_have_lapsed(const account_view&, const situation&);

/// Records releases, and the end of rented items, each with a new allowance. It looks for holds whatever the
/// account's marks say, so it finds what was missing from a table when they were set.
void catch_up(const std::string& account, const situation&);

/// Records what a refusal says that time has done, so that an engine with a slower clock can't contradict it.
void confirm_lapse(const refusal&, const situation&);

/// Records one of those entries under `cause`. `rule` is given the situation of that request.
void record_by_time(request cause, const situation&, const std::function<effects(const situation&)>& rule);

/// Whether only time wrote to the account between these two versions.
bool only_time_wrote(const account_view&, std::int64_t from, std::int64_t to);

/// What will lapse, once time has passed.
std::map<std::string, std::vector<expiry>> expiries_in(const account_view&, const situation&);

/// Takes the lapsed ones out of the lots of so many units, and returns how many of the units have lapsed.
amount count_lapsed(const std::string& asset, amount units, lot_list&, const situation&);

}  // namespace bursar::economy
