// What the gateway serves under /console. The page does all else through the public routes.
#pragma once

#include "gateway/server.hpp"
#include "gateway/tokens.hpp"

namespace bursar::http {

/// The page or one of its files, which need no token.
std::optional<reply> find_file(const call&);

inline constexpr std::string_view session_path = "/console/session";
inline constexpr std::string_view can_buy_path = "/console/can-buy";

/// Who has signed in, what they may do, and which ops can be refunded. Null is the gateway's own token.
reply describe_session(const token_rights*);

/// The dry run of a purchase, for the query's `account` and `offer`. It shows no more than `shop` and
/// `balance` do, so it needs their rights, and not that to buy.
std::variant<request, result, reply> trial_purchase(const call&, const token_rights*);

}  // namespace bursar::http
