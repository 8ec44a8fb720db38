// What holds for a request whatever the account and the catalog say.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "economy/request/errors.hpp"
#include "economy/request/ops.hpp"

namespace bursar::economy {

inline const op_summary& summary_of(const request& r) {
  return op_summaries.at(r.op.index());
}

inline std::string_view op_name(const request& r) {
  return summary_of(r).name;
}

template <class... Ops>
bool is_any_of(const request& r) {
  return (std::holds_alternative<Ops>(r.op) || ...);
}

inline bool is_write(const request& r) {
  return summary_of(r).kind != op_kind::read;
}

/// Whether it can change anything, and so may end `unknown`.
inline bool may_store(const request& r) {
  return is_write(r) && !r.dry_run;
}

/// Keeps the notices of sources that nobody has. No request can name it, since it starts with a space.
inline constexpr std::string_view notices_account = " notices";

/// Empty unless it is a batch. `Request` is `request`, const or not.
template <class Request>
std::span<Request> steps_in(Request& r) {
  auto* whole = std::get_if<batch>(&r.op);
  return whole != nullptr ? whole->steps : std::span<Request>{};
}

/// A step as it runs: with the batch's account, operator, reason and metadata where it has none.
request as_step_of(const request& whole, request step);

/// The amounts that a request names itself, and not through the catalog.
std::vector<const amounts*> named_amounts(const request&);

/// Null if it has none.
const payment* payment_of(const request&);

deal_names deal_names_of(const request&);

/// As `op_defaults::quantity`.
std::optional<amount> quantity_of(const request&);

/// Its op and what that is about, as the history of `viewer` shows it.
std::string subject_of(const request&, const std::string& viewer);

/// The ids of the items that a request names, as often as it names them.
std::vector<std::string_view> named_items(const request&);

/// The accounts that a request involves beside its own, each once, in ascending order.
std::vector<std::string> other_parties(const request&);

/// Those of them that get a row of its own transaction.
inline std::vector<std::string> other_sides(const request& r) {
  return summary_of(r).has_sides ? other_parties(r) : std::vector<std::string>{};
}

inline bool changes_supply(const request& r) {
  return summary_of(r).changes_supply && other_sides(r).empty();
}

/// The metadata of a plan's requests has this name, and as its value any `movement::found_after`.
inline constexpr const char* plan_label = "bursar_plan";

/// Its own account, if it names one, and then `other_parties`.
std::vector<std::string> accounts_of(const request&);

/// What a reward's claim is stored under. No key can equal it, since it holds a control character.
std::string claim_key(std::string_view reward, std::string_view source);

/// What makes a write unique in its account: its key or its claim's. Empty for a periodic reward.
std::string unique_key(const request&);

/// The same for a write and its resends, and for few other writes.
std::string resend_identity(const request&);

/// Whether `again` repeats `stored`, given that they have one unique key.
bool repeats(const request& stored, const request& again);

/// The work and memory that a request takes, in units of about one transaction.
std::size_t weight(const request&, read_sizes = {});

/// Whether it is `unavailable` or `unknown`, so that the request must be sent again.
inline bool has_failed(const result& reply) {
  return reply.status == status::unavailable || reply.status == status::unknown;
}

/// A result that names no request.
result plain_result(error_code, std::string message);

/// A result that names the request. It leaves out an account or a key that is not fit to print.
result reply_to(const request&, error_code = error_code::none, std::string message = {});

}  // namespace bursar::economy
