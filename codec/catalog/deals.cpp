#include <fmt/format.h>

#include "codec/catalog/sections.hpp"
#include "codec/time.hpp"

namespace bursar::codec {
namespace {

using economy::catalog;

enum class use { price, goods, condition };

amounts read_amounts(const toml_value& table, const catalog& known, use as) {
  amounts values;
  for (const auto& [id, value] : table.members()) {
    if (as == use::goods || !known.pools.contains(id)) require_asset(id, value, known);
    values[id] = value.integer(as == use::price ? 0 : 1, max_amount);
  }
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
  for (const auto& [id, value] : table.members()) {
    const auto* drawn = economy::find(known.tables, id);
    if (drawn == nullptr) value.reject(fmt::format("undeclared table {}", economy::in_quotes(id)));
    total += draws[id] = value.integer(1, economy::max_draws);
    items += draws[id] * drawn->most_items;
  }
  if (total > economy::max_draws) table.reject("makes more than the 1000 draws that a request can");
  if (items > economy::max_items_made) table.reject("may make more than the 1000 items that a request can");
  return draws;
}

void read_deal(const toml_value& table, const catalog& known, economy::deal_terms& terms) {
  const auto draws = table.optional("draws");
  if (!draws || table.optional("grants"))
    terms.grants = read_amounts(table.required("grants"), known, use::goods);
  if (draws) terms.draws = read_draws(*draws, known, known.count_items(terms.grants));
  if (const auto starts = table.optional("starts")) terms.starts = read_instant(*starts);
  if (const auto ends = table.optional("ends")) {
    terms.ends = read_instant(*ends);
    if (terms.starts && terms.ends <= terms.starts) ends->reject("must be after starts");
  }
  if (const auto needs = table.optional("requires"))
    terms.required = read_amounts(*needs, known, use::condition);
  if (const auto bars = table.optional("unless")) terms.unless = read_amounts(*bars, known, use::condition);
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
  table.allow_only({"price", "grants", "draws", "available", "starts", "ends", "requires", "unless", "limit",
                    "stock", "profitable", "tags", "data"});
  economy::offer_terms terms;
  terms.price = read_amounts(table.required("price"), known, use::price);
  read_deal(table, known, terms);
  if (const auto available = table.optional("available")) terms.available = available->boolean();
  if (const auto limit = table.optional("limit")) terms.limit = read_limit(*limit, shared);
  if (const auto stock = table.optional("stock")) read_stock(*stock, terms);
  if (const auto profitable = table.optional("profitable")) terms.profitable = profitable->boolean();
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
  table.allow_only({"grants", "draws", "every", "exclusive", "list_price", "starts", "ends", "requires",
                    "unless", "tags", "data"});
  economy::reward_terms terms;
  read_deal(table, known, terms);
  if (const auto every = table.optional("every")) terms.every = read_cycle(*every);
  if (const auto exclusive = table.optional("exclusive")) {
    terms.exclusive = exclusive->boolean();
    if (terms.exclusive && terms.every)
      exclusive->reject("a periodic reward has no source, so it can't be exclusive");
  }
  if (const auto listed = table.optional("list_price"))
    terms.list_price = read_list_price(*listed, terms, known);
  return terms;
}

}  // namespace

void read_deals(const catalog_document& file, catalog& into) {
  counter_cycles shared;
  for (const auto& [id, table] : into.tables) {
    for (const auto& rule : table.pity) shared.try_emplace(rule.counter);
  }
  into.offers.reserve(file.count("offers"));
  file.for_each("offers", [&](const auto& id, const auto& table) {
    into.offers[id] = read_offer(table, into, shared);
  });
  file.for_each("rewards",
                [&](const auto& id, const auto& table) { into.rewards[id] = read_reward(table, into); });
}

}  // namespace bursar::codec
