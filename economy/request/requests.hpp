// What holds for a request whatever the account and the catalog say.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include <boost/mp11/algorithm.hpp>

#include <bursar/result.hpp>

namespace bursar::economy {

/// In the order of `operation`'s alternatives.
inline constexpr auto op_names =
    std::to_array<std::string_view>({"grant", "spend", "purchase", "reward", "refund", "adjust", "transfer",
                                     "freeze", "unfreeze", "balance", "history", "lookup", "shop"});
static_assert(op_names.size() == std::variant_size_v<operation>);

template <class... Ops>
inline constexpr std::array op_indexes{boost::mp11::mp_find<operation, Ops>::value...};

/// These create or destroy assets, where a transfer only moves them.
inline constexpr auto ops_that_change_supply = op_indexes<grant, spend, purchase, reward, refund, adjust>;

inline std::string_view op_name(const request& r) {
  return op_names.at(r.op.index());
}

template <class... Ops>
bool is_any_of(const request& r) {
  return (std::holds_alternative<Ops>(r.op) || ...);
}

inline bool is_write(const request& r) {
  return !is_any_of<balance, history, lookup, shop>(r);
}

/// The accounts that a request involves beside its own, each once, in ascending order.
std::vector<std::string> other_parties(const request&);

/// Its own account, if it names one, and then `other_parties`.
std::vector<std::string> accounts_of(const request&);

/// What a reward's claim is stored under. No key can equal it, since it holds a control character.
std::string claim_key(std::string_view reward, std::string_view source);

/// What makes a write unique in its account: its key or its claim's. Empty for a periodic reward.
std::string unique_key(const request&);

/// Whether `again` repeats `stored`, given that they have one unique key.
bool repeats(const request& stored, const request& again);

/// How many amounts the results of two reads hold. Zero where it isn't known.
struct read_sizes {
  std::size_t shop = 0;
  std::size_t balance = 0;
};

/// The work and memory that a request takes, in units of about one transaction row.
std::size_t weight(const request&, read_sizes = {});

/// Whether it is `unavailable` or `unknown`, so that the request must be sent again.
inline bool has_failed(const result& reply) {
  return reply.status == status::unavailable || reply.status == status::unknown;
}

/// `unavailable`, for a request that mustn't overtake one that has failed for `cause`.
result fail_behind(const request&, error_code cause);

/// A result that names no request.
result plain_result(error_code, std::string message);

/// A result that names the request. It leaves out an account or a key that is not fit to print.
result reply_to(const request&, error_code = error_code::none, std::string message = {});

status status_of(error_code);

}  // namespace bursar::economy
