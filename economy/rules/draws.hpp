// Nothing that a caller sees short of a commit may depend on a roll, or players could choose theirs. So a
// request is refused or found invalid before it draws, and its bounds count what a draw could make.
#pragma once

#include "economy/rules/posting.hpp"

namespace bursar::economy {

/// The offer or the reward that a request names, and how many of it. Null for another op, or an unknown id.
std::pair<const deal_terms*, amount> deal_of(const request&, const catalog&);

amount count_draws(const deal_terms&, amount quantity);

/// The most items that a deal's grants and draws can make.
amount most_items(const deal_terms&, amount quantity, const catalog&);

/// How many more items an entry's draws could have made.
amount items_not_drawn(const entry&, const catalog&);

/// `invalid` if the deal would take the request past the draws or the items that it may make.
std::optional<result> check_room_for_deal(const deal_terms&, amount quantity, const situation&);

/// `box_empty` if the draws would take more from a box than is left.
std::optional<refusal> check_boxes(const draw_plan&, const situation&);

/// Whether it made draws or refilled a box, neither of which a refund undoes.
bool changes_a_table(const entry&);

/// Call it last: it refills, gives what comes, and refuses nothing. A dry run rolls nothing.
void make_draws(const deal_terms&, amount quantity, posting& wallet, effects& made, const situation&);

/// `invalid` if a step names an account in which an earlier one draws.
std::optional<result> check_draws_come_last(const batch&, const situation&);

/// The same for an account of the situation's step, which may have been learnt from a stored fact.
std::optional<result> check_has_not_drawn(const std::string& account, const situation&);

}  // namespace bursar::economy
