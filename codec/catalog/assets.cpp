#include <algorithm>

#include <fmt/format.h>

#include "codec/catalog/sections.hpp"

namespace bursar::codec {
namespace {

using economy::catalog;
using economy::quoted;

economy::asset_terms read_asset(const toml_value& table) {
  table.allow_only({"tradable", "max", "overflow", "unique", "tags", "data"});
  economy::asset_terms terms;
  if (const auto unique = table.optional("unique")) terms.unique = unique->boolean();
  if (const auto tradable = table.optional("tradable")) terms.tradable = tradable->boolean();
  if (const auto max = table.optional("max")) terms.max = max->integer(1, max_amount);
  if (const auto overflow = table.optional("overflow")) {
    const std::string_view policy = overflow->node().value_or("");
    terms.discards_overflow = policy == "discard" || overflow->node().is_table();
    if (!terms.discards_overflow && policy != "refuse")
      overflow->reject(R"(must be "discard" or "refuse", or what each unit becomes, such as { shard = 25 })");
  }
  terms.notes = read_annotations(table);
  return terms;
}

/// What one asset of `[assets]` overflows into, once all are known.
amounts read_conversion(const toml_value& assets, const toml_value& table, const catalog& known) {
  const auto overflow = table.optional("overflow");
  if (!overflow || !overflow->node().is_table()) return {};
  amounts into;
  for (const auto& [asset, value] : overflow->members()) {
    require_asset(asset, value, known);
    if (known.is_unique(asset)) value.reject("an overflow can't become a unique asset");
    if (const auto next = assets.required(asset).optional("overflow"); next && next->node().is_table())
      value.reject("an overflow can't become an asset that converts too");
    into[asset] = value.integer(1, max_amount);
  }
  if (into.empty() || into.size() > economy::max_assets) overflow->reject("must name 1 to 64 assets");
  return into;
}

std::vector<std::string> read_pool(const toml_value& list, const catalog& known) {
  std::vector<std::string> assets;
  for (const auto& element : list.elements()) {
    auto asset = element.text();
    if (!known.assets.contains(asset)) element.reject(fmt::format("undeclared asset {}", quoted(asset)));
    if (known.is_unique(asset))
      element.reject(fmt::format("{} is unique, and a pool takes by count", quoted(asset)));
    if (std::ranges::count(assets, asset) != 0) element.reject(fmt::format("names {} twice", quoted(asset)));
    assets.push_back(std::move(asset));
  }
  if (assets.empty() || assets.size() > economy::max_assets) list.reject("must name 1 to 64 assets");
  return assets;
}

}  // namespace

void read_assets(const toml_value& root, catalog& into) {
  for (const auto& [id, table] : section(root, "assets")) into.assets[id] = read_asset(table);
  for (const auto& [id, list] : section(root, "pools")) {
    if (into.assets.contains(id)) list.reject("an asset has this id already");
    into.pools[id] = read_pool(list, into);
  }
  for (const auto& [id, table] : section(root, "assets"))
    into.assets[id].overflow_into = read_conversion(root.required("assets"), table, into);
}

}  // namespace bursar::codec
