// What the gateway serves under /console. The page does all else through the public routes.
#pragma once

#include <optional>

#include "gateway/message.hpp"
#include "gateway/rights.hpp"

namespace bursar::http {

/// The page or one of its files, which need no token.
std::optional<reply> find_file(const call&);

inline constexpr std::string_view session_path = "/console/session";
inline constexpr std::string_view catalog_path = "/console/catalog";

/// Who has signed in, what they may do, and which ops can be refunded. Null is the gateway's own token.
reply describe_session(const token_rights*);

}  // namespace bursar::http
