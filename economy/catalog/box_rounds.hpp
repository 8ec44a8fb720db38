// A box gives its prizes again only after a refill. So what makes money without end is a round: a refill, and
// then draws.
#pragma once

#include "economy/catalog/profits.hpp"

namespace bursar::economy {

using made_up_offers = std::vector<decltype(catalog::offers)::value_type>;

/// Each round that the offers allow, as one offer that grants what its boxes give for certain. The least of
/// the draws only grows as a box empties, so the best round has no draws but the refill's own, or all that it
/// can. No value if there are too many to check.
std::optional<made_up_offers> rounds_of_boxes(const offer_list& on_sale, const catalog&);

bool draws_from_a_box(const deal_terms&, const catalog&);

}  // namespace bursar::economy
