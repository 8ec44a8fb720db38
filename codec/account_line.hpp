// A line of `bursar export` and `bursar import`.
#pragma once

#include <span>
#include <variant>

#include "economy/log/portable.hpp"

namespace bursar::codec {

inline constexpr std::size_t max_account_line_bytes = std::size_t{256} << 20U;

/// Without a line end. `history` is transactions in JSON with commas between them, or null for none.
std::string to_account_line(economy::portable::account, const std::string* history = nullptr);

/// An account, whose history it passes over, or a store's notice. Throws `decode_error`.
std::variant<economy::portable::account, chargeback> from_account_line(std::string);

/// It doesn't depend on how the line was laid out. For a closing export it is the same each time that the
/// line is printed, whatever has become of the old catalog.
std::int64_t digest_of(const economy::portable::account&);

std::string to_json(const transaction&);

}  // namespace bursar::codec
