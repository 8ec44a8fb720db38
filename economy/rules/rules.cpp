#include "economy/rules/rules.hpp"

#include <fmt/format.h>

#include "economy/ensure.hpp"
#include "economy/log/places.hpp"
#include "economy/rules/archived.hpp"
#include "economy/rules/ceilings.hpp"
#include "economy/rules/items.hpp"
#include "economy/rules/moves/homes.hpp"
#include "economy/rules/receipts/chargebacks.hpp"
#include "economy/rules/staff.hpp"
#include "economy/rules/time.hpp"

namespace bursar::economy {
namespace {

void add_shortfalls(const result& step, result& whole) {
  const auto add = [&](const std::string& account, const amounts& missing) {
    for (const auto& [asset, units] : missing) add_capped(whole.shortfall_by_account[account][asset], units);
  };
  if (step.shortfall_by_account.empty()) add(step.account, step.shortfall);
  for (const auto& [account, missing] : step.shortfall_by_account) add(account, missing);
}

void add_debts(const result& step, result& whole) {
  for (const auto& side : step.sides) add_debts(side, whole);
  if (step.account != whole.account) return;
  for (const auto& [asset, units] : step.owed) add_capped(whole.owed[asset], units);
}

result with_sides(const entry& own, result reply, const situation& s) {
  std::optional<result> failure;
  for (const auto& place : places_of(own)) {
    if (place.account == own.account) continue;
    const auto* side = s.books.find_row(place);
    if (side != nullptr && side->transaction == own.transaction) {
      reply.sides.push_back(to_result(*side));
    } else {
      failure = absent_row(place, s);
    }
  }
  return failure ? std::move(*failure) : std::move(reply);
}

}  // namespace

template <class Op>
outcome apply_rule_of(const Op& op, const situation& s) {
  // An op without one fails to link.
  outcome rule(const Op&, const situation&);  // NOLINT(readability-redundant-declaration)
  return rule(op, s);
}

outcome apply_rule(const situation& s) {
  if (auto barred = check_open(s)) return std::move(*barred);
  // The first two leave that to their steps, since their own account may be in none.
  if (is_write(s.request) && !is_any_of<batch, chargeback, move_in>(s.request)) {
    let_time_pass(s.request.account, s);
    for (const auto& side : other_sides(s.request)) let_time_pass(side, s);
  }
  auto ruled = std::visit(
      [&]<class Op>(const Op& op) -> outcome {
        if constexpr (op_traits<Op>::summary.kind == op_kind::by_time) {
          throw broken_invariant{"an op that only time writes was let in"};
        } else {
          return apply_rule_of(op, s);
        }
      },
      s.request.op);
  conclude(ruled, s);
  return ruled;
}

void conclude(outcome& ruled, const situation& s) {
  auto met = s.books.take_obstacle();
  auto* made = std::get_if<effects>(&ruled);
  if (made == nullptr) {
    auto* refused = std::get_if<refusal>(&ruled);
    if (refused == nullptr || refused->error < error_code::ceiling_reached) return;
    if (auto first = foresee_ceilings(s)) *refused = std::move(*first);
  } else if (met) {
    ruled = reply_to(s.request, met->error, std::move(met->message));
  } else if (auto invalid = charge_budget(*made, s)) {
    ruled = std::move(*invalid);
  } else if (auto refused = count_towards_ceilings(*made, s)) {
    ruled = std::move(*refused);
  } else if (auto failure = check_steps_are_new(*made, s)) {
    ruled = std::move(*failure);
  } else {
    note_staff_write(*made, s);
  }
}

void keep_first(std::optional<refusal>& kept, std::optional<refusal> other) {
  if (other && (!kept || other->error < kept->error)) kept = std::move(other);
}

refusal naming_account(refusal refused) {
  refused.message = fmt::format("{} {}", refused.details.account, refused.message);
  return refused;
}

freeze_reach freeze_of(const account_view& account) {
  const auto* found = account.find_mark<marks::freeze>();
  return found != nullptr ? found->reach : freeze_reach::none;
}

std::optional<refusal> check_not_frozen(const account_view& account, const situation& s,
                                        freeze_reach barred_by) {
  if (s.request.force || freeze_of(account) < barred_by) return std::nullopt;
  return refusal{
      error_code::frozen, fmt::format("account {} is frozen", account.id()), {.account = account.id()}, true};
}

std::optional<refusal> check_version(const situation& s) {
  if (auto refused = check_staff_unchanged(s)) return refused;
  const auto& expected = s.request.expected_version;
  if (!expected) return std::nullopt;
  const auto version = s.books.version_at(s.began, s.owner());
  if (*expected == version || only_time_wrote(s.owner(), *expected, version)) return std::nullopt;
  return refusal{error_code::version_changed,
                 fmt::format("expected version {}, is at {}", *expected, version),
                 {.version = version}};
}

std::optional<result> check_declared(const amounts& assets, const situation& s, pools use) {
  for (const auto& [id, units] : assets) {
    if (s.catalog.assets.contains(id)) continue;
    if (!s.catalog.pools.contains(id)) return not_in_catalog(error_code::unknown_asset, "asset", id, s);
    if (use == pools::barred) {
      return reply_to(
          s.request, error_code::unknown_asset,
          fmt::format("{} is a pool, which can be taken from but not given or moved", in_quotes(id)));
    }
  }
  return std::nullopt;
}

std::optional<result> check_taken_by_count(const amounts& assets, const situation& s, pools use) {
  for (const auto& [id, units] : assets) {
    if (s.catalog.is_unique(id))
      return bad_request(s, "{} is unique, so it can't be named by count: name its items", in_quotes(id));
  }
  return check_declared(assets, s, use);
}

std::optional<result> check_payment(const std::optional<payment>& paid, const amounts& goods,
                                    const situation& s) {
  if (!paid) return std::nullopt;
  std::vector<std::string> assets;
  for (const auto& [id, units] : goods) {
    if (s.catalog.is_paid(id)) assets.push_back(in_quotes(id));
  }
  if (assets.size() == 1) return std::nullopt;
  return bad_request(s, "a payment needs exactly one asset with paid = true, and this gives {}",
                     assets.empty() ? "none" : fmt::format("{}", fmt::join(assets, " and ")));
}

result not_unique(const std::string& asset, const situation& s) {
  if (!s.catalog.assets.contains(asset)) return not_in_catalog(error_code::unknown_asset, "asset", asset, s);
  return bad_request(s, "{} isn't unique, so it has no items", in_quotes(asset));
}

result not_in_catalog(error_code error, std::string_view kind, const std::string& id, const situation& s) {
  return reply_to(
      s.request, error,
      s.catalog.version == 0
          ? fmt::format("unknown {} {}: no catalog has been published", kind, in_quotes(id))
          : fmt::format("catalog version {} has no {} {}", s.catalog.version, kind, in_quotes(id)));
}

result too_many(amount quantity, const situation& s) {
  return bad_request(s, "quantity {} makes a total past {}", quantity, max_amount);
}

bool add_to_tally(const std::string& key, amount units, amount bound, effects& made, const situation& s) {
  if (units > bound - s.books.units_sold(key)) return false;
  made.records.emplace_back(sale_record{key, units, bound});
  return true;
}

const entry* find_transaction(const std::string& id, const std::string& account, const situation& s) {
  const entry* match = nullptr;
  for (const auto sequence : parse_transaction_id(id).value_or(transaction_id{}).sequences) {
    const auto* found = s.books.find_row({account, sequence});
    if (found != nullptr && found->transaction == id) match = found;
  }
  return match;
}

bool shows_its_sides(const entry& stored) {
  return !stored.remarks.sides.empty() || (is_any_of<merge>(*stored.request) && stored.is_applied() &&
                                           stored.account == stored.request->account);
}

result result_with_steps(const entry& stored, const situation& s) {
  auto reply = to_result(stored);
  if (shows_its_sides(stored)) return with_sides(stored, std::move(reply), s);
  if (!stored.remarks.batch) return reply;
  // It goes on past a missing row, so that one load brings them all.
  std::optional<result> failure;
  for (const auto& place : stored.remarks.batch->steps) {
    if (place.sequence == 0) {
      reply.steps.push_back(reply_to({.account = place.account, .op = check{}}));
      continue;
    }
    const auto* step = s.books.find_row(place);
    const bool is_its_step =
        step != nullptr && step->batch == stored.transaction && step->transaction != stored.transaction;
    auto& added = reply.steps.emplace_back(is_its_step ? result_with_steps(*step, s) : absent_row(place, s));
    if (!added.ok() && !failure) failure = added;
    add_shortfalls(added, reply);
    add_debts(added, reply);
  }
  return failure ? std::move(*failure) : std::move(reply);
}

result first_result(const entry& own, const situation& s) {
  auto reply = result_with_steps(own, s);
  deduct_early_notices(own, reply, s);
  return reply;
}

result replay(const entry& first, const situation& s) {
  auto reply = first_result(first, s);
  if (reply.error == error_code::archived) return archived_replay(error_code::none, s);
  reply.replayed = !has_failed(reply);
  return reply;
}

result missing_row(const position& place, const situation& s) {
  return reply_to(
      s.request, error_code::database,
      fmt::format("row {} of account {} is missing; run an audit", place.sequence, in_quotes(place.account)));
}

}  // namespace bursar::economy
