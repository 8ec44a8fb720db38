// Each op has an `outcome rule(const Op&, const situation&)`, in a file for its family. A rule asks the draft
// about any account, and returns its own transaction for its caller to record. One that has steps records
// those itself, through `step_runner`.
#pragma once

#include <variant>

#include <fmt/format.h>

#include "economy/catalog/catalog.hpp"
#include "economy/draft.hpp"
#include "economy/request/requests.hpp"

namespace bursar::economy {

struct situation {
  const bursar::request& request;
  draft& books;
  const economy::catalog& catalog;
  timestamp now;
  /// The draft before the request.
  savepoint began;
  /// For a step: the request that has it.
  const bursar::request* whole = nullptr;

  [[nodiscard]] const account_view& owner() const { return books.account(request.account); }
};

/// A write to make, a refusal, or an answer that stores nothing.
using outcome = std::variant<effects, refusal, result>;

/// By the rule of the request's op. Before a write, time passes in its accounts.
outcome apply_rule(const situation&);

/// What follows every rule: an obstacle that it met, a token's budget, ceilings, and the note of a write by
/// staff.
void conclude(outcome&, const situation&);

/// Counts what a write adds against its operator's budget for the calendar's day, if it has one and the op
/// can give at will. `invalid` if that is past the budget. Draws count as the most that they could give, so
/// that no answer shows a roll.
std::optional<result> charge_budget(effects&, const situation&);

// What several families share.

template <class... Args>
result bad_request(const situation& s, fmt::format_string<Args...> message, Args&&... args) {
  return reply_to(s.request, error_code::bad_request, fmt::format(message, std::forward<Args>(args)...));
}

/// Of two refusals, keeps the one that comes first in `error_code`, or else the one that it has.
void keep_first(std::optional<refusal>& kept, std::optional<refusal> other);

/// With several accounts, a message must say whose wallet it speaks of.
refusal naming_account(refusal);

freeze_reach freeze_of(const account_view&);

/// For a request that a freeze of this reach bars.
std::optional<refusal> check_not_frozen(const account_view&, const situation&,
                                        freeze_reach barred_by = freeze_reach::outgoings);

/// For `expected_version` and `unless_staff_after`.
std::optional<refusal> check_version(const situation&);

enum class pools { allowed, barred };

/// `invalid` if the catalog doesn't declare one of the assets.
std::optional<result> check_declared(const amounts&, const situation&, pools = pools::barred);

/// The same, and also if one of them is unique, since an item is taken by its id.
std::optional<result> check_taken_by_count(const amounts&, const situation&, pools = pools::barred);

/// `invalid` if there is a payment, unless exactly one of the goods is a paid asset.
std::optional<result> check_payment(const std::optional<payment>&, const amounts& goods, const situation&);

/// `invalid`, for an asset that has no items.
result not_unique(const std::string& asset, const situation&);

/// `invalid`, for an asset, an offer or the like that the catalog lacks.
result not_in_catalog(error_code, std::string_view kind, const std::string& id, const situation&);

/// `invalid`, for a quantity whose total is past the largest amount.
result too_many(amount quantity, const situation&);

/// Adds to a tally, unless that would take it past `bound`. The commit counts again under a lock.
[[nodiscard]] bool add_to_tally(const std::string& key, amount units, amount bound, effects&,
                                const situation&);

/// The account's entry in that transaction, or null.
const entry* find_transaction(const std::string& id, const std::string& account, const situation&);

/// For the own entry of a merge, or of a trade's refund.
bool shows_its_sides(const entry&);

/// Like `to_result`, with a batch's steps, or those sides. It is `absent_row` if the row of one
/// isn't there.
result result_with_steps(const entry&, const situation&);

/// The result as it was first given.
result first_result(const entry&, const situation&);

result replay(const entry&, const situation&);

/// `unavailable`, for a row that another names.
result missing_row(const position&, const situation&);

}  // namespace bursar::economy
