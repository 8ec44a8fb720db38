#include "books/audit/log_pages.hpp"

namespace bursar::books {
namespace {

account_bound just_past(const account_bound& last) {
  return last ? account_bound{*last + '\0'} : std::nullopt;
}

}  // namespace

log_page read_log_page(store& db, row_pager& pager, const codec::position& after, std::size_t max_accounts) {
  log_page page{.last = db.read(query::skip_accounts{after.account, max_accounts})};
  auto found = pager.next_after(db, after, just_past(page.last));
  page.rows = std::move(found.rows);
  if (!found.is_last) page.last = page.rows.back().account;
  if (page.last == after.account) return page;

  const auto [checkpoints, has_all] =
      scan_archived(db, economy::checkpoint::kind, after.account + '\0', just_past(page.last));
  if (!has_all) {
    page.last = checkpoints.rbegin()->first;
    std::erase_if(page.rows, [&](const codec::row& row) { return row.account > page.last; });
  }
  std::map<std::string, economy::archive_end> listed;
  for (auto& row : db.read(query::scan<account_row>{{after.account}, max_accounts, just_past(page.last)})) {
    if (row.archived.sequence != 0) listed[row.account] = row.archived;
  }
  for (const auto& [account, stored] : checkpoints) listed.try_emplace(account);
  for (const auto& row : page.rows) listed.try_emplace(row.account);
  if (page.last) listed.try_emplace(*page.last);
  listed.erase(after.account);
  page.accounts.reserve(listed.size());
  for (const auto& [account, end] : listed)
    page.accounts.emplace_back(db, account, end, economy::find(checkpoints, account));
  return page;
}

}  // namespace bursar::books
