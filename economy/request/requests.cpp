#include "economy/request/requests.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "economy/request/form.hpp"
#include "economy/request/limits.hpp"

namespace bursar::economy {

std::vector<std::string> other_parties(const request& r) {
  std::vector<std::string> parties;
  std::visit([&](const auto& op) { traits_of<decltype(op)>::add_parties(op, parties); }, r.op);
  std::sort(parties.begin(), parties.end());
  parties.erase(std::unique(parties.begin(), parties.end()), parties.end());
  std::erase(parties, r.account);
  return parties;
}

std::vector<std::string> accounts_of(const request& r) {
  auto accounts = other_parties(r);
  if (!r.account.empty()) accounts.insert(accounts.begin(), r.account);
  return accounts;
}

std::string claim_key(std::string_view reward, std::string_view source) {
  return fmt::format("\x01{}\x01{}", reward, source);
}

std::string unique_key(const request& r) {
  const auto* claim = std::get_if<reward>(&r.op);
  return claim != nullptr && !claim->source.empty() ? claim_key(claim->reward, claim->source) : r.key;
}

bool repeats(const request& stored, const request& again) {
  if (is_any_of<reward>(again)) return true;
  // A stored request may have had its free text erased.
  const bool same_operator = stored.operator_name.empty() || again.operator_name.empty() ||
                             stored.operator_name == again.operator_name;
  return stored.op == again.op && stored.expected_version == again.expected_version &&
         stored.force == again.force && same_operator;
}

std::size_t weight(const request& r, read_sizes sizes) {
  return std::visit([&](const auto& op) { return traits_of<decltype(op)>::weight(op, sizes); }, r.op);
}

result fail_behind(const request& r, error_code cause) {
  return reply_to(r, status_of(cause) == status::unavailable ? cause : error_code::database,
                  "an earlier request for one of its accounts failed: send that again, and then this");
}

result plain_result(error_code error, std::string message) {
  result reply;
  reply.status = status_of(error);
  reply.error = error;
  reply.message = std::move(message);
  return reply;
}

result reply_to(const request& r, error_code error, std::string message) {
  auto reply = plain_result(error, std::move(message));
  reply.op = op_name(r);
  const bool well_formed = error != error_code::bad_request;
  if (well_formed || !id_fault(r.account, max_id_bytes)) reply.account = r.account;
  if (well_formed || !id_fault(r.key, max_key_bytes)) reply.key = r.key;
  return reply;
}

}  // namespace bursar::economy
