#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "codec/catalog/sections.hpp"
#include "codec/time.hpp"

namespace bursar::codec {
namespace {

using economy::catalog;

std::chrono::seconds read_duration(const toml_value& value) {
  const auto length = parse_duration(value.node().value_or(""));
  if (!length) value.reject(R"(must be a whole number with s, m, h or d, in quotes, from "1s" to "3650d")");
  return *length;
}

economy::regen_terms read_regen(const toml_value& table, amount max) {
  table.allow_only({"every", "amount", "up_to"});
  const economy::regen_terms terms{read_duration(table.required("every")),
                                   table.required("amount").integer(1, max_amount),
                                   table.required("up_to").integer(1, max_amount)};
  if (terms.up_to > max) table.required("up_to").reject("must not be past the asset's max");
  return terms;
}

economy::ceiling_terms read_ceiling(const toml_value& table) {
  table.allow_only({"request", "account", "per"});
  const auto in_request = table.optional("request");
  const auto in_period = table.optional("account");
  if (!in_request && !in_period) table.reject("needs request, or account with per, or both");
  economy::ceiling_terms terms;
  if (in_request) terms.in_request = in_request->integer(0, max_amount);
  if (in_period) {
    terms.in_period = in_period->integer(0, max_amount);
    terms.per = read_cycle(table.required("per"));
  } else if (const auto unused = table.optional("per")) {
    read_cycle(*unused);
  }
  return terms;
}

void read_timing(const toml_value& table, economy::asset_terms& terms) {
  if (const auto regen = table.optional("regen")) terms.regen = read_regen(*regen, terms.max);
  if (const auto expires = table.optional("expires")) terms.expires = read_instant(*expires);
  if (const auto lasts = table.optional("lasts")) terms.lasts = read_duration(*lasts);
  if (const auto extends = table.optional("extends")) {
    terms.extends = extends->boolean();
    if (terms.extends && !terms.lasts) extends->reject("needs lasts, the period that each unit adds");
  }
  const std::array kinds{terms.unique, terms.paid, terms.regen.has_value(), terms.expires.has_value(),
                         terms.lasts.has_value()};
  if (std::ranges::count(kinds, true) > 1)
    table.reject("can be only one of unique, paid, regen, expires and lasts");
  if (terms.tradable && terms.is_personal())
    table.required("tradable").reject("an asset with regen or extends can't be tradable");
}

economy::asset_terms read_asset(const toml_value& table) {
  table.allow_only({"tradable", "max", "overflow", "unique", "paid", "regen", "expires", "lasts", "extends",
                    "ceiling", "tags", "data"});
  economy::asset_terms terms;
  if (const auto unique = table.optional("unique")) terms.unique = unique->boolean();
  if (const auto paid = table.optional("paid")) terms.paid = paid->boolean();
  if (const auto tradable = table.optional("tradable")) terms.tradable = tradable->boolean();
  if (const auto max = table.optional("max")) terms.max = max->integer(1, max_amount);
  if (const auto overflow = table.optional("overflow")) {
    const std::string_view policy = overflow->node().value_or("");
    terms.discards_overflow = policy == "discard" || overflow->node().is_table();
    if (!terms.discards_overflow && policy != "refuse")
      overflow->reject(R"(must be "discard" or "refuse", or what each unit becomes, such as { shard = 25 })");
    if (terms.discards_overflow && terms.paid)
      overflow->reject("a paid asset has no overflow, which would drop what a player has paid for");
  }
  if (const auto ceiling = table.optional("ceiling")) terms.ceiling = read_ceiling(*ceiling);
  read_timing(table, terms);
  terms.notes = read_annotations(table);
  return terms;
}

/// What one asset of `[assets]` overflows into, once all are known.
amounts read_conversion(const toml_value& table, const std::set<std::string>& converting,
                        const catalog& known) {
  const auto overflow = table.optional("overflow");
  if (!overflow || !overflow->node().is_table()) return {};
  amounts into;
  for (const auto& [asset, value] : overflow->members()) {
    require_asset(asset, value, known);
    if (known.is_unique(asset)) value.reject("an overflow can't become a unique asset");
    if (converting.contains(asset)) value.reject("an overflow can't become an asset that converts too");
    into[asset] = value.integer(1, max_amount);
  }
  if (into.empty() || into.size() > economy::max_assets) overflow->reject("must name 1 to 64 assets");
  return into;
}

std::vector<std::string> read_pool(const toml_value& list, const catalog& known) {
  std::vector<std::string> assets;
  for (const auto& element : list.elements()) {
    auto asset = element.text();
    if (!known.assets.contains(asset))
      element.reject(fmt::format("undeclared asset {}", economy::in_quotes(asset)));
    if (known.is_unique(asset))
      element.reject(fmt::format("{} is unique, and a pool takes by count", economy::in_quotes(asset)));
    if (std::ranges::count(assets, asset) != 0)
      element.reject(fmt::format("names {} twice", economy::in_quotes(asset)));
    assets.push_back(std::move(asset));
  }
  if (assets.empty() || assets.size() > economy::max_assets) list.reject("must name 1 to 64 assets");
  return assets;
}

}  // namespace

void read_assets(const catalog_document& file, catalog& into) {
  // Each write looks at every one.
  constexpr int max_regenerating = 64;
  int regenerating = 0;
  std::set<std::string> converting;
  file.for_each("assets", [&](const std::string& id, const toml_value& table) {
    if ((into.assets[id] = read_asset(table)).regen && ++regenerating > max_regenerating)
      table.reject("at most 64 assets may have regen");
    if (const auto overflow = table.optional("overflow"); overflow && overflow->node().is_table())
      converting.insert(id);
  });
  file.for_each("pools", [&](const std::string& id, const toml_value& list) {
    if (into.assets.contains(id)) list.reject("an asset has this id already");
    into.pools[id] = read_pool(list, into);
  });
  if (converting.empty()) return;
  file.for_each("assets", [&](const std::string& id, const toml_value& table) {
    into.assets[id].overflow_into = read_conversion(table, converting, into);
  });
}

}  // namespace bursar::codec
