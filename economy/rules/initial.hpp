// An `initial` amount is due to an account that has never had the asset. Like what time does, it shows in
// each read and is written with the first write, whose commit compares the account's row. So it comes once.
#pragma once

#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// It has never had or owed any.
bool is_new_to(const account_view&, const std::string& asset);

/// The account has yet to start on the asset: with its `initial` amount or, if it only regenerates, full.
bool awaits_initial(const account_view&, const std::string& asset);

/// By asset, as time has left them. None of these assets gets another.
amounts initial_given_to(const account_view&);

/// Records an `initial`, if any is due.
void give_initial(const std::string& account, const situation&);

/// For an entry in which so many units lapse or become others. The initial ones are the first to do so.
void note_lapse_of_initial(const amounts& lapsed, effects&, const situation&);

}  // namespace bursar::economy
