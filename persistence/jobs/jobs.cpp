#include "persistence/jobs/jobs.hpp"

#include <fmt/format.h>

namespace bursar::persistence {

submission to_submission(const economy::draft& draft, const published_catalog& catalog) {
  submission made;
  made.catalog = catalog.stamp;
  made.rows.reserve(draft.entries().size());
  for (const auto& entry : draft.entries()) made.rows.push_back(codec::encode(entry));
  for (const auto& account : draft.accounts()) {
    const auto& changes = account.changes();
    made.balances.reserve(changes.balances.size());
    for (const auto& [asset, held] : changes.balances) made.balances.push_back({account.id(), asset, held});
    for (const auto& [id, mark] : changes.marks) {
      (mark ? made.marks : made.deleted_marks)
          .push_back({account.id(), id, mark ? codec::encode(*mark) : ""});
    }
  }
  for (const auto& [claim, index] : draft.claims()) {
    made.claims.push_back({codec::digest(claim), {made.rows[index].account, made.rows[index].sequence}});
  }
  for (const auto& [offer, units] : draft.sales()) {
    made.sales.push_back({offer, units, catalog.terms.offers.at(offer).stock.value()});
  }
  return made;
}

std::string describe(const job& work) {
  const auto account = economy::quoted(work.accounts.front().account);
  if (const auto* write = std::get_if<submission>(&work.task)) {
    return fmt::format("transaction {} of account {}", write->rows.front().transaction, account);
  }
  return fmt::format("the load of account {}", account);
}

}  // namespace bursar::persistence
