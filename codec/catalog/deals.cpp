#include <fmt/format.h>

#include "codec/catalog/sections.hpp"
#include "codec/time.hpp"

namespace bursar::codec {
namespace {

using economy::catalog;

enum class use { price, goods, condition };

amounts read_amounts(const toml_value& table, const catalog& known, use as) {
  amounts values;
  table.with_each([&](const std::string& id, const toml_value& value) {
    if (as == use::goods || !known.pools.contains(id)) require_asset(id, value, known);
    values[id] = value.integer(as == use::price ? 0 : 1, max_amount);
  });
  values = economy::without_zeros(std::move(values));
  if (values.size() > economy::max_assets) table.reject("names more than 64 assets");
  const auto most_items = as == use::price ? amount{economy::max_items_named} : economy::max_items_made;
  if (as != use::condition && known.count_items(values) > most_items)
    table.reject(fmt::format("has more units of unique assets than the {} that a request can", most_items) +
                 (as == use::price ? " name" : " make"));
  return values;
}

amounts read_draws(const toml_value& table, const catalog& known, amount items) {
  amounts draws;
  amount total = 0;
  table.with_each([&](const std::string& id, const toml_value& value) {
    const auto* drawn = economy::find(known.tables, id);
    if (drawn == nullptr) value.reject(fmt::format("undeclared table {}", economy::in_quotes(id)));
    total += draws[id] = value.integer(1, economy::max_draws);
    items += draws[id] * drawn->most_items;
  });
  if (total > economy::max_draws) table.reject("makes more than the 1000 draws that a request can");
  if (items > economy::max_items_made) table.reject("may make more than the 1000 items that a request can");
  return draws;
}

std::vector<std::string> read_refills(const toml_value& list, const catalog& known) {
  return read_ids(list, economy::max_assets, [&](const std::string& id, const toml_value& element) {
    const auto* box = economy::find(known.tables, id);
    if (box == nullptr) element.reject(fmt::format("undeclared table {}", economy::in_quotes(id)));
    if (!box->is_box)
      element.reject(
          fmt::format("table {} is no box, since its entries have no count", economy::in_quotes(id)));
  });
}

void read_deal(const toml_value& table, const catalog& known, economy::deal_terms& terms) {
  if ((!table.optional("draws") && !table.optional("refills")) || table.optional("grants"))
    table.with_required(
        "grants", [&](const toml_value& goods) { terms.grants = read_amounts(goods, known, use::goods); });
  table.with("draws", [&](const toml_value& draws) {
    terms.draws = read_draws(draws, known, known.count_items(terms.grants));
  });
  table.with("refills", [&](const toml_value& boxes) { terms.refills = read_refills(boxes, known); });
  table.with("starts", [&](const toml_value& starts) { terms.starts = read_instant(starts); });
  table.with("ends", [&](const toml_value& ends) {
    terms.ends = read_instant(ends);
    if (terms.starts && terms.ends <= terms.starts) ends.reject("must be after starts");
  });
  table.with("requires",
             [&](const toml_value& needs) { terms.required = read_amounts(needs, known, use::condition); });
  table.with("unless",
             [&](const toml_value& bars) { terms.unless = read_amounts(bars, known, use::condition); });
  terms.notes = read_annotations(table);
}

/// The `per` of each counter so far. That of a pity rule has none.
using counter_cycles = std::map<std::string, std::optional<economy::cycle>>;

economy::purchase_limit read_limit(const toml_value& table, counter_cycles& shared) {
  table.allow_only({"count", "per", "counter"});
  economy::purchase_limit limit{table.required("count").integer(1, max_amount),
                                read_cycle(table.required("per"))};
  const auto counter = table.optional("counter");
  if (!counter) return limit;
  limit.counter = read_id(*counter);
  const auto per = shared.emplace(limit.counter, limit.per).first->second;
  if (!per) counter->reject("a pity rule has this counter, and a counter serves pity or limits, not both");
  if (*per != limit.per) {
    counter->reject(
        fmt::format("another offer counts {} per {}, and offers that share a counter have one per",
                    economy::in_quotes(limit.counter), economy::in_quotes(format_cycle(*per))));
  }
  return limit;
}

void read_stock(const toml_value& stock, economy::offer_terms& terms) {
  if (!stock.node().is_table()) {
    terms.stock = stock.integer(0, max_amount);
    return;
  }
  stock.allow_only({"count", "per"});
  terms.stock = stock.required("count").integer(0, max_amount);
  terms.stock_per = read_cycle(stock.required("per"));
}

economy::offer_terms read_offer(const toml_value& table, const catalog& known, counter_cycles& shared) {
  table.allow_only({"name", "price", "grants", "draws", "refills", "overflow", "available", "starts", "ends",
                    "requires", "unless", "limit", "stock", "profitable", "was", "tags", "data"});
  economy::offer_terms terms;
  table.with_required("price",
                      [&](const toml_value& price) { terms.price = read_amounts(price, known, use::price); });
  read_deal(table, known, terms);
  table.with("available", [&](const toml_value& available) { terms.available = available.boolean(); });
  table.with("overflow", [&](const toml_value& overflow) { terms.overflows = overflow.boolean(); });
  table.with("limit", [&](const toml_value& limit) { terms.limit = read_limit(limit, shared); });
  table.with("stock", [&](const toml_value& stock) { read_stock(stock, terms); });
  table.with("profitable", [&](const toml_value& profitable) { terms.profitable = profitable.boolean(); });
  return terms;
}

amounts read_list_price(const toml_value& table, const economy::reward_terms& terms, const catalog& known) {
  constexpr std::size_t max_currencies = 256;
  if (!terms.exclusive) table.reject("is for a store's product, so the reward needs exclusive = true");
  if (std::ranges::count_if(terms.grants, [&](const auto& each) { return known.is_paid(each.first); }) > 1)
    table.reject("makes each claim need a payment, which can't be shared by two assets with paid = true");
  amounts prices;
  for (const auto& [currency, price] : table.members()) {
    if (const auto fault = economy::id_fault(currency, economy::max_currency_bytes))
      price.reject("the currency " + *fault);
    if (price.node().is_floating_point())
      price.reject("must be in the currency's smallest unit, with no point: 999 for $9.99");
    prices[currency] = price.integer(1, max_amount);
  }
  if (prices.empty() || prices.size() > max_currencies) table.reject("must name 1 to 256 currencies");
  return prices;
}

economy::reward_terms read_reward(const toml_value& table, const catalog& known) {
  table.allow_only({"name", "grants", "draws", "refills", "every", "exclusive", "list_price", "starts",
                    "ends", "requires", "unless", "was", "tags", "data"});
  economy::reward_terms terms;
  read_deal(table, known, terms);
  table.with("every", [&](const toml_value& every) { terms.every = read_cycle(every); });
  table.with("exclusive", [&](const toml_value& exclusive) {
    terms.exclusive = exclusive.boolean();
    if (terms.exclusive && terms.every)
      exclusive.reject("a periodic reward has no source, so it can't be exclusive");
  });
  table.with("list_price",
             [&](const toml_value& listed) { terms.list_price = read_list_price(listed, terms, known); });
  return terms;
}

void read_offers(const catalog_parts& parts, catalog& into) {
  counter_cycles shared;
  for (const auto& [id, table] : into.tables) {
    for (const auto& rule : table.pity) shared.try_emplace(rule.counter);
  }
  // They come in any order, and are too large to be put in place one by one.
  auto offers = into.offers.extract_sequence();
  std::size_t count = 0;
  for (const auto& part : parts) count += part->count("offers");
  offers.reserve(count);
  std::set<std::string> declared;
  former_ids renames;
  for_each_id(parts, "offers", into, [&](const std::string& id, const toml_value& table) {
    if (parts.size() > 1 && !declared.insert(id).second) table.reject(declared_twice);
    offers.emplace_back(id, read_offer(table, into, shared)).second.was = renames.read(table);
  });
  into.offers.adopt_sequence(std::move(offers));
  renames.check(into.offers);
}

}  // namespace

void read_deals(const catalog_parts& parts, catalog& into) {
  read_offers(parts, into);
  former_ids renames;
  for_each_id(parts, "rewards", into, [&](const std::string& id, const toml_value& table) {
    if (into.rewards.contains(id)) table.reject(declared_twice);
    (into.rewards[id] = read_reward(table, into)).was = renames.read(table);
  });
  renames.check(into.rewards);
}

}  // namespace bursar::codec
