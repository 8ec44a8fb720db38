#include "books/audit/draws.hpp"

#include "economy/draws/proof.hpp"

namespace bursar::books {

economy::fault draw_check::check(store& db, const economy::entry& stored,
                                 const economy::account_changes& before, findings& found) {
  if (stored.remarks.draws.empty()) return std::nullopt;
  const auto [place, is_new] = secrets_.try_emplace(stored.remarks.draw_key);
  auto& secret = place->second;
  if (is_new) secret = draw_keys{db, draw_key_}.of(place->first);
  if (!secret.lack.empty() && lacks_named_.insert(secret.lack).second)
    found.add("draws can't be checked, since " + secret.lack);
  if (secret.bytes.empty()) return std::nullopt;
  const auto* terms = catalogs_.find(db, stored.catalog_version, [&](economy::catalog&& whole) {
    auto part = economy::part_that_draws(std::move(whole));
    auto size = part.assets.size() + part.pools.size() + part.offers.size() + part.rewards.size();
    for (const auto& [id, table] : part.tables) size += table.entries.size();
    return std::pair{std::move(part), size};
  });
  return terms != nullptr ? economy::draws_fault(stored, *terms, secret.bytes, before) : std::nullopt;
}

}  // namespace bursar::books
