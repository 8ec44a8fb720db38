#include "cli/payout/review.hpp"

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include "cli/progress.hpp"
#include "codec/archived_keys.hpp"
#include "economy/request/requests.hpp"
#include "persistence/archive/keys.hpp"
#include "persistence/store/accounts.hpp"
#include "persistence/store/row_pages.hpp"

namespace bursar::cli {
namespace {

constexpr std::size_t rows_reviewed_at_once = 2048;

std::vector<bool> which_are_used(persistence::store& db, std::span<const payout_row> rows) {
  std::vector<const std::string*> accounts;
  for (const auto& row : rows) accounts.push_back(&row.account);
  std::vector<bool> used;
  used.reserve(rows.size());
  persistence::account_rows stored{db, accounts};
  for (const auto& row : rows) used.push_back(stored.of(row.account).head.sequence != 0);
  return used;
}

/// Sorts rows that give something by their key of this attempt, and returns those that were refused under it.
std::vector<const payout_row*> sort_by_key(persistence::store& db, const payout_order& order, int attempt,
                                           std::span<const payout_row* const> rows, payout_review& review,
                                           payout_sheet& sheet) {
  std::vector<persistence::account_key> keys;
  for (const auto* row : rows) keys.push_back({row->account, order.key_of(attempt)});
  std::map<std::string, economy::entry> earlier;
  for_each_whole(db, db.read(persistence::query::keys{keys}), [&](const codec::row& stored) {
    // Those may be a thousand items.
    (earlier[stored.account] = codec::decode(stored)).records.reset();
  });
  // After the rows, which an archiver may take in between.
  std::erase_if(keys, [&](const persistence::account_key& key) { return earlier.contains(key.account); });
  const auto archived = ask_archived_keys(db, std::move(keys)).get();
  std::vector<const payout_row*> refused;
  for (const auto* row : rows) {
    const auto* first = economy::find(earlier, row->account);
    const auto* old = economy::find(archived, persistence::account_key{row->account, order.key_of(attempt)});
    const auto repeats = [&](const request& asked) {
      return old != nullptr ? old->request.is_repeated_by(codec::fingerprint_of(asked))
                            : economy::repeats(*first->request, asked);
    };
    if (first == nullptr && old == nullptr) {
      review.unpaid.push_back({row, attempt});
    } else if (old != nullptr ? old->error != error_code::none : first->remarks.refusal.has_value()) {
      refused.push_back(row);
    } else if (repeats(order.for_row(sheet, *row, attempt))) {
      ++review.paid;
    } else if (old != nullptr) {
      sheet.faults.add(row->line, fmt::format("account {} has used this key for another request, which is "
                                              "archived: restore the row, or choose another --key",
                                              economy::in_quotes(row->account)));
    } else if (!economy::is_any_of<grant>(*first->request)) {
      sheet.faults.add(row->line,
                       fmt::format("account {} has used this key for the {} {}: choose another --key",
                                   economy::in_quotes(row->account), economy::op_name(*first->request),
                                   first->transaction));
    } else {
      sheet.faults.add(
          row->line,
          fmt::format(
              "account {} has used this key for other amounts or another operator, "
              "in the {} {}: restore the row, and pay any difference from another sheet with another --key",
              economy::in_quotes(row->account), economy::op_name(*first->request), first->transaction));
    }
  }
  return refused;
}

void review_rows(persistence::store& db, const payout_order& order, std::span<const payout_row> rows,
                 payout_review& review, payout_sheet& sheet) {
  const auto used = which_are_used(db, rows);
  std::vector<const payout_row*> giving;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const auto& row = rows[index];
    if (!used[index] && (row.suspicion != nullptr || !order.new_accounts)) {
      sheet.faults.add(row.line, fmt::format("account {} {}", economy::in_quotes(row.account),
                                             row.suspicion != nullptr
                                                 ? row.suspicion
                                                 : "has never been used: correct it, or add --new-accounts"));
    } else if (!row.cells.empty()) {
      giving.push_back(&row);
      if (!used[index]) review.new_accounts.push_back(&row);
    }
  }
  for (int attempt = 1; !giving.empty(); ++attempt)
    giving = sort_by_key(db, order, attempt, giving, review, sheet);
}

}  // namespace

std::string payout_order::key_of(int attempt) const {
  if (attempt == 1) return pattern.key;
  return fmt::format("retry:{}:{}", attempt, absl::BytesToHexString(codec::digest(pattern.key)));
}

request payout_order::for_row(const payout_sheet& sheet, const payout_row& row, int attempt) const {
  auto asked = pattern;
  asked.key = key_of(attempt);
  asked.account = row.account;
  asked.op = grant{sheet.assets_of(row)};
  return asked;
}

payout_review review_payout(persistence::store& db, const payout_order& order, payout_sheet& sheet) {
  const persistence::unit_of_work transaction{db, persistence::isolation::latest};
  const auto used = which_are_used(db, sheet.above_header);
  for (std::size_t index = 0; index < used.size(); ++index) {
    const auto& row = sheet.above_header[index];
    if (!used[index] && (row.suspicion != nullptr || !order.new_accounts)) continue;
    sheet.faults.add(row.line,
                     "this looks like a player's row, but is above the header: move it, or delete it");
  }
  payout_review review;
  progress bar{"rows checked"};
  const std::span<const payout_row> rows = sheet.rows;
  for (std::size_t first = 0; first < rows.size(); first += rows_reviewed_at_once) {
    review_rows(db, order, rows.subspan(first, std::min(rows_reviewed_at_once, rows.size() - first)), review,
                sheet);
    bar.update(static_cast<std::int64_t>(first),
               static_cast<double>(first) / static_cast<double>(rows.size()));
  }
  std::ranges::sort(review.unpaid, {}, [](const unpaid_row& each) { return each.row->line; });
  return review;
}

}  // namespace bursar::cli
