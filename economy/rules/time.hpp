// What time does to an account is entries that nobody asked for. They come before a request's own.
//
// A request makes a bounded number of them, and the account may then be behind. A request goes on all the
// same, unless its answer depends on the rest: see `draft::await_time`.
#pragma once

#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// Records what is due in the account: releases, as far as the request's allowance goes, then an `expire` and
/// a `regen`.
void let_time_pass(const std::string& account, const situation&);

/// False only if none of its balance has. It takes no longer for an account that has many assets.
bool may_have_lapsed(const account_view&, const situation&);

/// Records releases with a new allowance. It also looks whatever the account's marks say, so it finds what
/// was missing from a table when they were set.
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

/// What is due to an account by some time.
struct regen_due {
  amount units = 0;
  /// What the mark says once they are given. The time since is part of a period.
  timestamp counted_to{};
  /// When more is due, if the asset is filling.
  std::optional<timestamp> next{};
};

/// An account's mark says up to when an asset has regenerated. So an idle account needs no work, and a clock
/// that went back gives nothing twice.
regen_due regen_due_to(const account_view&, const std::string& asset, const situation&);

/// For a write that changes the balance: the mark that keeps the time before from counting for the new one.
std::optional<mark_record> regen_mark_due(const account_view&, const std::string& asset, const situation&);

}  // namespace bursar::economy
