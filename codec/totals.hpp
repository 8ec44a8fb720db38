// The stored forms of totals. Every `decode` throws `decode_error`.
#pragma once

#include "economy/totals/totals.hpp"

namespace bursar::codec {

/// The column `totals` of `outbox`, for each run of up to `max_totals` of these hours.
std::vector<std::string> encode_hours(const economy::total_map& hours, std::size_t max_totals);
economy::total_map decode_hours(std::string_view);

/// In the form of `recent_balances`.
std::string encode(const economy::recipients&);
economy::recipients decode_recipients(std::string_view);

std::string to_decimal(economy::wide_amount);

}  // namespace bursar::codec
