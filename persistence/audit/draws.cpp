#include "persistence/audit/draws.hpp"

#include "economy/draws/proof.hpp"
#include "persistence/catalogs.hpp"

namespace bursar::persistence {

economy::fault draw_check::check(store& db, const economy::entry& stored,
                                 const economy::account_changes& before, findings& found) {
  if (stored.remarks.draws.empty()) return std::nullopt;
  if (!secret_ && secret_.emplace(db.read_secret()).empty())
    found.add("draw_secret: is missing, so no draw can be checked; restore it from a backup");
  if (secret_->empty()) return std::nullopt;
  const auto& terms = terms_of(db, stored.catalog_version);
  return terms ? economy::draws_fault(stored, *terms, before) : std::nullopt;
}

const std::optional<economy::catalog>& draw_check::terms_of(store& db, std::int64_t version) {
  if (const auto* cached = economy::find(versions_, version)) return *cached;
  if (++cached_ > max_cached) {
    versions_.clear();
    cached_ = 0;
  }
  auto& kept = versions_[version] = read_catalog_version(db, version);
  if (!kept) return kept;
  kept = economy::part_that_draws(std::move(*kept));
  kept->secret.bytes = secret_.value();
  cached_ += kept->assets.size() + kept->pools.size() + kept->offers.size() + kept->rewards.size();
  for (const auto& [id, table] : kept->tables) cached_ += table.entries.size();
  return kept;
}

}  // namespace bursar::persistence
