#include "economy/request/requests.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "economy/request/form.hpp"
#include "economy/request/limits.hpp"

namespace bursar::economy {
namespace {

void add_parties_of(const request& r, std::vector<std::string>& parties) {
  std::visit([&](const auto& op) { traits_of<decltype(op)>::add_parties(op, parties); }, r.op);
}

bool asks_the_same(const request& first, const request& again) {
  // A stored request may have had its free text erased.
  const auto names_one = [](const request& r) { return !r.operator_name.empty() && !r.operator_is_implied; };
  const bool same_operator =
      !names_one(first) || !names_one(again) || first.operator_name == again.operator_name;
  if (!same_operator || first.account != again.account || first.expected_version != again.expected_version ||
      first.force != again.force) {
    return false;
  }
  if (!is_any_of<batch>(first) || !is_any_of<batch>(again)) return first.op == again.op;
  return std::ranges::equal(std::get<batch>(first.op).steps, std::get<batch>(again.op).steps,
                            [&](const request& one, const request& other) {
                              return asks_the_same(as_step_of(first, one), as_step_of(again, other));
                            });
}

}  // namespace

void op_traits<batch>::add_parties(const batch& x, std::vector<std::string>& parties) {
  for (const auto& step : x.steps) {
    if (!step.account.empty()) parties.push_back(step.account);
    add_parties_of(step, parties);
  }
}

std::vector<const amounts*> op_traits<batch>::named_amounts(const batch& x) {
  std::vector<const amounts*> named;
  for (const auto& step : x.steps) std::ranges::copy(economy::named_amounts(step), std::back_inserter(named));
  return named;
}

void op_traits<batch>::add_items(const batch& x, std::vector<std::string_view>& ids) {
  for (const auto& step : x.steps) std::ranges::copy(named_items(step), std::back_inserter(ids));
}

std::size_t op_traits<batch>::weight(const batch& x, read_sizes sizes) {
  std::size_t sum = 1;
  for (const auto& step : x.steps) sum += economy::weight(step, sizes);
  return sum;
}

std::string op_traits<transfer>::subject(const transfer& x, const viewpoint& seen) {
  auto parties = other_parties({.account = seen.account, .op = x});
  parties.push_back(seen.account);
  std::erase(parties, seen.viewer);
  return fmt::format(" with {}", fmt::join(parties, ", "));
}

request as_step_of(const request& whole, request step) {
  if (step.account.empty()) step.account = whole.account;
  if (step.operator_name.empty()) {
    step.operator_name = whole.operator_name;
    step.operator_is_implied = whole.operator_is_implied;
  }
  step.operator_budget = whole.operator_budget;
  step.operator_is_a_game = whole.operator_is_a_game;
  step.dry_run = whole.dry_run;
  if (step.reason.empty()) step.reason = whole.reason;
  if (step.metadata.empty()) step.metadata = whole.metadata;
  return step;
}

std::vector<const amounts*> named_amounts(const request& r) {
  return std::visit([](const auto& op) { return traits_of<decltype(op)>::named_amounts(op); }, r.op);
}

const payment* payment_of(const request& r) {
  return std::visit([](const auto& op) { return traits_of<decltype(op)>::paid(op); }, r.op);
}

deal_names deal_names_of(const request& r) {
  return std::visit([](const auto& op) { return traits_of<decltype(op)>::deal(op); }, r.op);
}

std::optional<amount> quantity_of(const request& r) {
  return std::visit([](const auto& op) { return traits_of<decltype(op)>::quantity(op); }, r.op);
}

std::string subject_of(const request& r, const std::string& viewer) {
  const auto about = [&](const auto& op) {
    return traits_of<decltype(op)>::subject(op, {r.account, viewer});
  };
  return fmt::format("{}{}{}", op_name(r), std::visit(about, r.op), r.force ? " (forced)" : "");
}

std::vector<std::string_view> named_items(const request& r) {
  std::vector<std::string_view> ids;
  std::visit([&](const auto& op) { traits_of<decltype(op)>::add_items(op, ids); }, r.op);
  return ids;
}

std::vector<std::string> other_parties(const request& r) {
  std::vector<std::string> parties;
  add_parties_of(r, parties);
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

std::string resend_identity(const request& r) {
  if (!r.key.empty()) return r.account + '\n' + r.key;
  const auto names = deal_names_of(r);
  return fmt::format("{}\n{}", r.account, claim_key(names.reward, names.source));
}

bool repeats(const request& stored, const request& again) {
  return is_any_of<reward>(again) || asks_the_same(stored, again);
}

std::size_t weight(const request& r, read_sizes sizes) {
  return std::visit([&](const auto& op) { return traits_of<decltype(op)>::weight(op, sizes); }, r.op);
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
  const bool well_formed = error != error_code::bad_request && error != error_code::forbidden;
  if (well_formed ? r.account != notices_account : !id_fault(r.account, max_id_bytes))
    reply.account = r.account;
  if (well_formed || !id_fault(r.key, max_key_bytes)) reply.key = r.key;
  return reply;
}

}  // namespace bursar::economy
