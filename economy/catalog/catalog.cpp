#include "economy/catalog/catalog.hpp"

#include <algorithm>

namespace bursar::economy {

void catalog::build_index() {
  index = {};
  for (const auto& [id, asset] : assets) {
    if (!asset.regen_phases.empty()) index.regenerating.push_back(id);
    if (asset.expires) index.expiring.push_back(id);
    index.has_lots = index.has_lots || asset.has_lots;
    index.has_paid_assets = index.has_paid_assets || asset.paid;
  }
  for (std::size_t place = 0; const auto& [id, offer] : offers) {
    for (const auto& tag : offer.notes.tags) index.tagged[tag].push_back(place);
    if (offer.limit && !offer.limit->counter.empty()) index.counters.insert(offer.limit->counter);
    index.has_refilling_stock = index.has_refilling_stock || offer.refills();
    ++place;
  }
  for (const auto& [id, reward] : rewards) {
    if (reward.every) index.periodic_rewards.push_back(id);
  }
  for (const auto& [id, table] : tables) {
    for (const auto& rule : table.pity) index.counters.insert(rule.counter);
  }
}

std::vector<std::string> catalog::members_of(const std::string& name) const {
  const auto* pool = find(pools, name);
  return pool != nullptr ? *pool : std::vector{name};
}

const asset_terms& catalog::terms_of(const std::string& asset) const {
  static const asset_terms plain;
  const auto* declared = find(assets, asset);
  return declared != nullptr ? *declared : plain;
}

bool catalog::is_unique(const std::string& asset) const {
  return terms_of(asset).unique;
}

bool catalog::is_exclusive(const std::string& reward) const {
  if (const auto* terms = find(rewards, reward)) return terms->exclusive;
  const auto* kind = find(dropped_rewards, reward);
  return kind != nullptr && *kind == reward_kind::exclusive;
}

amount catalog::count_items(const amounts& goods) const {
  amount count = 0;
  for (const auto& [asset, units] : goods) count += units > 0 && is_unique(asset) ? units : 0;
  return count;
}

bool catalog::is_uncapped(std::string_view account) const {
  return std::ranges::any_of(uncapped, [&](std::string_view id) {
    return id.ends_with('*') ? account.starts_with(id.substr(0, id.size() - 1)) : account == id;
  });
}

std::size_t shop_size(const catalog& terms) {
  constexpr std::size_t bytes_in_an_amount = 64;
  const auto size_of = [](const deal_terms& deal) {
    return 1 + deal.grants.size() + deal.draws.size() + deal.notes.tags.size() +
           deal.notes.data.size() / bytes_in_an_amount;
  };
  std::size_t size = 0;
  for (const auto& [id, offer] : terms.offers) size += size_of(offer) + offer.price.size();
  for (const auto& [id, reward] : terms.rewards) size += reward.every ? size_of(reward) : 0;
  return size;
}

}  // namespace bursar::economy
