// What the gateway serves under /console. The page does all else through the public routes.
#pragma once

#include <optional>

#include "cli/http/message.hpp"
#include "cli/http/rights.hpp"

namespace bursar::cli::console {

/// The page or one of its files, which need no token.
std::optional<http::reply> find_file(const http::call&);

inline constexpr std::string_view session_path = "/console/session";
inline constexpr std::string_view catalog_path = "/console/catalog";

/// Who has signed in, and what they may do. Null is the gateway's own token.
http::reply describe_session(const http::token_rights*);

}  // namespace bursar::cli::console
