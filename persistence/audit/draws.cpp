#include "persistence/audit/draws.hpp"

#include "economy/draws/proof.hpp"

namespace bursar::persistence {

economy::fault draw_check::check(store& db, const economy::entry& stored,
                                 const economy::account_changes& before, findings& found) {
  if (stored.remarks.draws.empty()) return std::nullopt;
  if (!secret_ && secret_.emplace(db.read_secret()).empty())
    found.add("draw_secret: is missing, so no draw can be checked; restore it from a backup");
  if (secret_->empty()) return std::nullopt;
  const auto* terms = catalogs_.find(db, stored.catalog_version, [&](economy::catalog&& whole) {
    auto part = economy::part_that_draws(std::move(whole));
    part.secret.bytes = secret_.value();
    auto size = part.assets.size() + part.pools.size() + part.offers.size() + part.rewards.size();
    for (const auto& [id, table] : part.tables) size += table.entries.size();
    return std::pair{std::move(part), size};
  });
  return terms != nullptr ? economy::draws_fault(stored, *terms, before) : std::nullopt;
}

}  // namespace bursar::persistence
