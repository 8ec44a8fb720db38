#include "books/archive/selection.hpp"

namespace bursar::books {
namespace {

/// The search for an account's last old row. Its steps grow, and then halve.
struct cut_search {
  const account_row* row;
  economy::sequence_number old;
  economy::sequence_number too_new;
  std::int64_t step = 1;

  [[nodiscard]] bool is_done() const { return too_new - old <= 1; }
  [[nodiscard]] codec::position probe() const {
    return {row->account, old + std::min(step, (too_new - old) / 2)};
  }
};

/// All at once, with a round trip for each step.
void find_cuts(store& db, std::span<cut_search> searches, timestamp before) {
  while (true) {
    std::vector<codec::position> probes;
    for (const auto& each : searches) {
      if (!each.is_done()) probes.push_back(each.probe());
    }
    if (probes.empty()) return;
    const auto stamps = db.read(query::stamps{probes});
    for (auto& each : searches) {
      if (each.is_done()) continue;
      const auto probe = each.probe();
      const auto* found = economy::find(stamps, probe);
      (found == nullptr || found->time < before ? each.old : each.too_new) = probe.sequence;
      each.step = std::min(4 * each.step, each.too_new);
    }
  }
}

}  // namespace

void archive_selection::select_next_accounts(store& db) {
  auto accounts = db.read(query::scan<account_row>{{last_account_}, accounts_at_once_});
  is_at_end_ = accounts.size() < accounts_at_once_;
  if (accounts.empty()) return;
  if (const auto end = undelivered_.catch_up(db, accounts.front().account);
      end && std::erase_if(accounts, [&](const account_row& row) { return row.account >= *end; }) != 0)
    is_at_end_ = false;
  if (!accounts.empty()) last_account_ = accounts.back().account;

  std::vector<cut_search> searches;
  for (const auto& row : accounts) {
    const auto last = row.head.sequence;
    if (last > row.archived.sequence)
      searches.push_back({&row, row.time < before_ ? last : row.archived.sequence, last});
  }
  find_cuts(db, searches, before_);
  for (const auto& each : searches) {
    const auto after = each.row->archived.sequence;
    const auto undelivered = undelivered_.first_of(each.row->account).value_or(each.old + 1);
    const auto last = std::clamp(undelivered - 1, after, each.old);
    rows_held_back_ += each.old - last;
    if (last > after) ranges_.push_back({each.row->account, after, last});
  }
}

std::vector<row_range> archive_selection::peek(store& db, std::size_t max_rows, std::size_t max_accounts) {
  if (ranges_.empty()) select_next_accounts(db);
  std::vector<row_range> next;
  auto room = static_cast<std::int64_t>(max_rows);
  for (auto range = ranges_.begin(); range != ranges_.end() && room > 0 && next.size() < max_accounts;
       ++range) {
    const auto count = std::min(range->last - range->after, room);
    next.push_back({range->account, range->after, range->after + count});
    room -= count;
  }
  return next;
}

void archive_selection::pass(economy::sequence_number row) {
  if ((ranges_.front().after = row) >= ranges_.front().last) ranges_.pop_front();
}

}  // namespace bursar::books
