// Checks of a request's form. The rules assume that they have passed.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <bursar/request.hpp>

namespace bursar::economy {

/// What is wrong, in words for the caller. Empty if nothing is.
using fault = std::optional<std::string>;

/// For an account, a key or a source.
fault id_fault(std::string_view id, std::size_t max_bytes);

/// For anything that a catalog names, such as an asset or an offer.
fault catalog_id_fault(std::string_view id);

/// For the game's own text.
fault data_fault(std::string_view data);

fault form_fault(const request&);

/// A message about one step of a batch.
std::string in_step(std::size_t number, std::string_view message);

/// In quotes, escaped and cut short, so that any bytes are safe in a message, a log or a terminal.
std::string in_quotes(std::string_view text);

}  // namespace bursar::economy
