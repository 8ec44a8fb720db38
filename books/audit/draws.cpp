#include "books/audit/draws.hpp"

#include <fmt/format.h>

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
  if (order_ == order::at_once || catalogs_.can_keep(stored.catalog_version))
    return roll_again(db, stored, before);
  put_off(stored, before);
  return std::nullopt;
}

void draw_check::put_off(const economy::entry& stored, const economy::account_changes& before) {
  using economy::marks::draws;
  constexpr std::size_t overhead_bytes = 128;
  std::set<std::string> tables;
  std::set<std::string> counters;
  std::set<std::string> counted_before;
  stored.for_each<economy::mark_record>([&](const economy::mark_record& set) {
    const auto* later = set.puts<draws>();
    if (later == nullptr) return;
    for (const auto& [counter, count] : later->pity) counters.insert(counter);
    const auto* earlier = before.find_mark<draws>(set.id.name);
    if (earlier == nullptr) return;
    tables.insert(set.id.name);
    for (const auto& [counter, count] : earlier->pity) counted_before.insert(counter);
  });
  // A count that none of those had may follow one of any table.
  if (!std::ranges::includes(counted_before, counters)) {
    for (const auto& [id, value] : before.marks) {
      const auto* other = value ? std::get_if<draws>(&*value) : nullptr;
      if (other != nullptr && !other->pity.empty()) tables.insert(id.name);
    }
  }
  auto& kept = put_off_[stored.catalog_version][{stored.account, stored.sequence}];
  put_off_bytes_ += overhead_bytes;
  for (const auto& table : tables) {
    if (const auto* earlier = before.find_mark<draws>(table))
      put_off_bytes_ +=
          overhead_bytes / 2 + kept.emplace_back(table, codec::encode(economy::mark{*earlier})).second.size();
  }
}

std::vector<row_fault> draw_check::check_put_off(store& db) {
  constexpr std::size_t rows_at_once = 64;
  std::vector<row_fault> faults;
  auto& waiting = put_off_.begin()->second;
  for (std::size_t bytes = 0; bytes < scanned_page_bytes && !waiting.empty();) {
    std::vector<codec::position> places;
    for (auto at = waiting.begin(); at != waiting.end() && places.size() < rows_at_once; ++at)
      places.push_back(at->first);
    for_each_row(db, places, [&](const codec::row& row) {
      bytes += row.bytes();
      const auto stored = readable_entry(row);
      economy::account_changes before{};
      for (const auto& [table, value] : waiting.at({row.account, row.sequence}))
        before.set_mark(economy::id_of<economy::marks::draws>(table),
                        codec::decode_mark(economy::marks::draws::kind, value));
      if (const auto fault = stored ? roll_again(db, *stored, before) : std::nullopt)
        faults.push_back({{row.account, row.sequence}, fmt::format("row {} {}", row.sequence, *fault)});
    });
    for (const auto& place : places) waiting.erase(place);
  }
  if (waiting.empty()) put_off_.erase(put_off_.begin());
  if (put_off_.empty()) put_off_bytes_ = 0;
  return faults;
}

economy::fault draw_check::roll_again(store& db, const economy::entry& stored,
                                      const economy::account_changes& before) {
  const auto* terms = catalogs_.find(db, stored.catalog_version, [&](economy::catalog&& whole) {
    auto part = economy::part_that_draws(std::move(whole));
    auto size = part.assets.size() + part.pools.size() + part.offers.size() + part.rewards.size();
    for (const auto& [id, table] : part.tables) size += table.entries.size();
    return std::pair{std::move(part), size};
  });
  return terms != nullptr
             ? economy::draws_fault(stored, *terms, secrets_[stored.remarks.draw_key].bytes, before)
             : std::nullopt;
}

}  // namespace bursar::books
