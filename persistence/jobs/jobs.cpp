#include "persistence/jobs/jobs.hpp"

#include <fmt/format.h>

#include "economy/catalog/stock.hpp"
#include "persistence/archive/keys.hpp"

namespace bursar::persistence {

submission to_submission(const economy::draft& draft, const published_catalog& catalog) {
  submission made;
  made.catalog = catalog.stamp;
  made.calendar = catalog.terms.calendar;
  auto& changes = made.changes;
  changes.rows.reserve(draft.entries().size());
  std::map<std::string, economy::sale_record> sold;
  for (const auto& entry : draft.entries()) {
    const auto& row = changes.rows.emplace_back(codec::encode(entry));
    if (!row.key.empty() && draft.accounts().at(row.account).has_old_keys())
      made.keys_to_test.push_back({row.account, row.key});
    entry.for_each_claim([&](const std::string& claim) {
      changes.put(claim_row{codec::digest(claim), {entry.account, entry.sequence}});
    });
    for (auto& old : imported_keys_of(entry)) changes.put(std::move(old));
    if (auto listed = entry.listing()) changes.put(std::move(*listed));
    entry.for_each<economy::hold_end_record>([&](const auto& end) {
      changes.erase(hold_row{{entry.account, end.opened}});
    });
    entry.for_each<economy::sale_record>([&](const auto& sale) {
      auto& sum = sold.try_emplace(sale.offer, economy::sale_record{sale.offer, 0, sale.bound}).first->second;
      sum.units += sale.units;
      sum.bound = std::min(sum.bound, sale.bound);
    });
  }
  for (const auto& [key, sum] : sold) {
    const auto bound = economy::is_tally(key) ? sum.bound : economy::most_sold(key, catalog.terms);
    made.sales.push_back({key, sum.units, bound, !economy::is_first_count(key)});
  }
  for (auto& item : draft.changed_items()) changes.put(std::move(item));
  for (auto& [key, lot] : draft.changed_lots())
    lot.units != 0 ? changes.put(lot_row{key, std::move(lot)}) : changes.erase(lot_row{key});
  return made;
}

std::string describe(const job& work) {
  if (const auto* write = std::get_if<submission>(&work.request.task)) {
    const auto& first = write->changes.rows.front();
    return fmt::format("transaction {} of account {}", first.transaction, economy::in_quotes(first.account));
  }
  const auto& accounts = work.request.accounts;
  if (std::holds_alternative<turn_release>(work.request.task)) return "the end of a turn";
  if (accounts.empty()) return "the load of some items";
  return fmt::format("the load of account {}{}", economy::in_quotes(accounts.front().account),
                     accounts.size() == 1 ? "" : fmt::format(" and {} more", accounts.size() - 1));
}

std::vector<const std::string*> accounts_of(std::span<const job_ptr> jobs) {
  std::vector<const std::string*> accounts;
  for (const auto& work : jobs) {
    for (const auto& known : work->request.accounts) accounts.push_back(&known.account);
  }
  return accounts;
}

}  // namespace bursar::persistence
