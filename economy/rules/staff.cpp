#include "economy/rules/staff.hpp"

namespace bursar::economy {
namespace {

constexpr std::size_t staff_writes_kept = 8;

std::vector<sequence_number> staff_rows_of(const account_view& account) {
  const auto* last = account.find_mark<marks::staff_writes>();
  if (last == nullptr) return {};
  auto rows = last->earlier;
  rows.insert(rows.begin(), last->sequence);
  return rows;
}

mark_record next_staff_mark(const account_view& account, timestamp now) {
  auto earlier = staff_rows_of(account);
  earlier.resize(std::min(earlier.size(), staff_writes_kept - 1));
  return put_mark(
      "", marks::staff_writes{.version = account.version() + 1, .at = now, .earlier = std::move(earlier)});
}

}  // namespace

bool is_by_staff(const request& asked) {
  if (asked.unless_staff_after) return true;
  if (asked.operator_name.empty()) return false;
  const auto& op = summary_of(asked);
  // A game server's token signs all that a player does.
  return asked.force || op.needs_operator || op.corrects ||
         (is_any_of<grant>(asked) && !asked.reason.empty() && !asked.operator_is_a_game);
}

void note_staff_write(effects& made, const situation& s) {
  if (made.remarks.batch || !is_by_staff(s.request)) return;
  made.records.emplace_back(next_staff_mark(s.owner(), s.now));
  for (auto& other : made.others)
    other.records.emplace_back(next_staff_mark(s.books.account(other.account), s.now));
}

std::optional<refusal> check_staff_unchanged(const situation& s) {
  if (!s.request.unless_staff_after) return std::nullopt;
  const auto* last = s.owner().find_mark<marks::staff_writes>();
  if (last == nullptr || last->version <= *s.request.unless_staff_after) return std::nullopt;
  const auto* row = s.books.find_row({s.request.account, last->sequence});
  // No history lists it any more, so no tool could name its version.
  if (row == nullptr && last->sequence <= s.owner().archived().sequence) return std::nullopt;
  // The message is stored, so it names no operator.
  return refusal{error_code::version_changed,
                 fmt::format("staff have written to this account since, at version {}", last->version),
                 {.version = last->version, .transaction = row != nullptr ? row->transaction : ""}};
}

bool has_archived_staff_writes(const account_view& account) {
  const auto rows = staff_rows_of(account);
  return !rows.empty() && rows.back() <= account.archived().sequence;
}

std::vector<const entry*> last_staff_writes(const situation& s) {
  std::vector<const entry*> found;
  for (const auto sequence : staff_rows_of(s.owner())) {
    if (const auto* row = s.books.find_row({s.request.account, sequence})) found.push_back(row);
  }
  return found;
}

}  // namespace bursar::economy
