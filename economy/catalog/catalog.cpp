#include "economy/catalog/catalog.hpp"

#include <algorithm>
#include <atomic>

namespace bursar::economy {
namespace {

bool expires_before(const std::string& asset, const std::string& other, const catalog& terms) {
  return terms.terms_of(asset).expires.value_or(never) < terms.terms_of(other).expires.value_or(never);
}

table_summary summarize_prize(const std::string& asset, std::string first_to_expire, const catalog& terms) {
  const auto& prize = terms.terms_of(asset);
  return {std::move(first_to_expire), prize.refuses_overflow(), prize.ceiling.has_value(),
          terms.index.bag_of.contains(asset)};
}

const table_summary& summarize_table(const std::string& table, catalog& terms) {
  // It is put in first, so that this ends even in a damaged catalog whose tables lead to each other.
  const auto [place, is_new] = terms.index.tables.try_emplace(table);
  auto& all = place->second;
  const auto* rolled = find(terms.tables, table);
  if (!is_new || rolled == nullptr) return all;
  const auto add = [&](const table_summary& some) {
    all.may_refuse = all.may_refuse || some.may_refuse;
    all.has_ceiling = all.has_ceiling || some.has_ceiling;
    all.fills_a_bag = all.fills_a_bag || some.fills_a_bag;
    if (expires_before(some.first_to_expire, all.first_to_expire, terms))
      all.first_to_expire = some.first_to_expire;
  };
  std::set<std::string_view> inner_tables;
  all.entries = rolled->entries.size();
  for (amount weight = 0; const auto& [name, entry] : rolled->entries) {
    if (std::ranges::count(rolled->pity, name, &pity_rule::entry) == 0)
      add_capped(weight, std::clamp<amount>(entry.weight, 0, max_amount));
    all.running_weights.push_back(weight);
    if (!entry.table.empty() && inner_tables.insert(entry.table).second) {
      const auto& inner = summarize_table(entry.table, terms);
      add(inner);
      all.depth = std::max(all.depth, inner.depth + 1);
      all.entries = std::min<std::size_t>(all.entries + inner.entries, max_amount);
    }
    for (const auto& [asset, range] : entry.grants) {
      add(summarize_prize(asset, asset, terms));
      for (const auto& [becomes, rate] : terms.terms_of(asset).overflow_into)
        add(summarize_prize(becomes, "", terms));
    }
  }
  return all;
}

bool is_in_shop(const reward_terms& reward) {
  return reward.every || !reward.list_price.empty();
}

std::size_t shop_size(const catalog& terms) {
  constexpr std::size_t bytes_in_an_amount = 64;
  const auto size_of = [](const deal_terms& deal) {
    return 1 + deal.grants.size() + deal.draws.size() + deal.refills.size() + deal.notes.tags.size() +
           (deal.notes.data.size() + deal.notes.name.size()) / bytes_in_an_amount;
  };
  std::size_t size = 0;
  for (const auto& [id, offer] : terms.offers) size += size_of(offer) + offer.price.size();
  for (const auto& [id, reward] : terms.rewards)
    size += is_in_shop(reward) ? size_of(reward) + reward.list_price.size() : 0;
  return size;
}

}  // namespace

void catalog::build_index() {
  static std::atomic<std::uint64_t> indexes_built = 0;
  index = {};
  index.id = ++indexes_built;
  index.shop_size = shop_size(*this);
  for (const auto& [id, asset] : assets) {
    if (!asset.regen_phases.empty()) index.regenerating.push_back(id);
    if (asset.expires) index.expiring.push_back(id);
    if (asset.initial) index.with_initial.push_back(id);
    for (const auto& phase : asset.regen_phases) {
      if (phase.terms && !phase.terms->plus.empty()) index.raised_by[phase.terms->plus].insert(id);
    }
    index.has_conversions = index.has_conversions || !asset.becomes.empty();
    index.has_lots = index.has_lots || asset.has_lots;
    index.has_paid_assets = index.has_paid_assets || asset.paid;
    index.has_ceilings = index.has_ceilings || asset.ceiling;
  }
  for (const auto& [id, bag] : bags) {
    for (const auto& asset : bag.assets) index.bag_of[asset] = id;
    if (!bag.plus.empty()) index.bags_enlarged_by[bag.plus].push_back(id);
  }
  for (std::size_t place = 0; const auto& [id, offer] : offers) {
    for (const auto& tag : offer.notes.tags) index.tagged[tag].push_back(place);
    if (offer.limit && !offer.limit->counter.empty()) index.limit_counters.insert(offer.limit->counter);
    index.has_refilling_stock = index.has_refilling_stock || offer.restocks();
    if (offer.stock && lineage.offers.of(id) != id) index.renamed_stocks[lineage.offers.of(id)] = id;
    ++place;
  }
  for (const auto& [id, first] : lineage.rewards.by_id) index.later_reward_ids[first].push_back(id);
  index.limit_heirs = count_heirs{lineage.limits};
  index.pity_heirs = count_heirs{lineage.pity};
  for (const auto& [id, reward] : rewards) {
    if (is_in_shop(reward)) index.rewards_in_shop.push_back(id);
  }
  for (const auto& [id, table] : tables) {
    for (const auto& rule : table.pity) index.pity_counters.insert(rule.counter);
    if (lineage.tables.of(id) != id) index.renamed_tables[lineage.tables.of(id)] = id;
    summarize_table(id, *this);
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

std::vector<std::string> catalog::ids_of_reward(const std::string& id) const {
  std::vector ids{id};
  const auto& first = lineage.rewards.of(id);
  if (first != id) ids.push_back(first);
  if (const auto* later = find(index.later_reward_ids, first))
    std::ranges::remove_copy(*later, std::back_inserter(ids), id);
  return ids;
}

std::string catalog::current_id_of_reward(const std::string& id) const {
  for (auto& each : ids_of_reward(id)) {
    if (rewards.contains(each)) return each;
  }
  return id;
}

amounts catalog::as_converted(amounts goods, timestamp now) const {
  // In the order of their expiries, so that each has its turn once.
  std::set<std::pair<timestamp, std::string>> due;
  const auto note = [&](const std::string& asset) {
    if (const auto& terms = terms_of(asset); terms.has_converted(now))
      due.emplace(terms.expires.value(), asset);
  };
  for (const auto& [asset, units] : goods) note(asset);
  while (!due.empty()) {
    const auto old = goods.extract(due.extract(due.begin()).value().second);
    for (const auto& [asset, rate] : terms_of(old.key()).becomes) {
      const auto units = capped_product(rate, std::abs(old.mapped()));
      auto& sum = goods[asset];
      sum = std::clamp(old.mapped() < 0 ? sum - units : sum + units, -max_amount, max_amount);
      note(asset);
    }
  }
  return goods;
}

amount catalog::count_items(const amounts& goods) const {
  amount count = 0;
  for (const auto& [asset, units] : goods) count += units > 0 && is_unique(asset) ? units : 0;
  return count;
}

const std::string* catalog::first_prize_to_expire(const deal_terms& deal) const {
  const std::string* first = nullptr;
  for (const auto& [table, times] : deal.draws) {
    const auto& asset = index.tables.at(table).first_to_expire;
    if (expires_before(asset, first != nullptr ? *first : "", *this)) first = &asset;
  }
  return first;
}

timestamp catalog::end_of_goods(const offer_terms& offer) const {
  auto end = never;
  for (const auto& [asset, units] : offer.grants)
    end = std::min(end, terms_of(asset).expires.value_or(never));
  for (const auto& [name, units] : offer.price) {
    auto payable_until = timestamp::min();
    for (const auto& asset : members_of(name))
      payable_until = std::max(payable_until, terms_of(asset).expires.value_or(never));
    end = std::min(end, payable_until);
  }
  return end;
}

bool catalog::is_uncapped(std::string_view account) const {
  return std::ranges::any_of(uncapped, [&](std::string_view id) {
    return id.ends_with('*') ? account.starts_with(id.substr(0, id.size() - 1)) : account == id;
  });
}

}  // namespace bursar::economy
