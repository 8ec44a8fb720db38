#include <fmt/format.h>

#include "codec/catalog/sections.hpp"

namespace bursar::codec {
namespace {

void require_own_id(const std::string& asset, const toml_value& value, const economy::catalog& known) {
  if (known.pools.contains(asset)) value.reject("a bag takes no pool; name its assets");
  require_asset(asset, value, known);
}

}  // namespace

void read_bags(const catalog_parts& parts, economy::catalog& into) {
  // Each `balance` shows them all.
  constexpr std::size_t max_bags = 64;
  constexpr std::size_t max_assets_in_a_bag = 100'000;
  std::map<std::string, std::string> bag_of;
  for_each_id(parts, "bags", into, [&](const std::string& id, const toml_value& table) {
    const auto declared = into.bags.try_emplace(id);
    if (!declared.second) table.reject(declared_twice);
    if (into.bags.size() == max_bags + 1) table.reject("a catalog has at most 64 bags");
    auto& bag = declared.first->second;
    table.allow_only({"assets", "slots", "plus"});
    const auto add = [&](const std::string& asset, const toml_value& element) {
      require_own_id(asset, element, into);
      if (const auto& other = bag_of.try_emplace(asset, id).first->second; other != id) {
        element.reject(fmt::format("{} is in bag {} already, and an asset has one bag",
                                   economy::in_quotes(asset), economy::in_quotes(other)));
      }
    };
    table.with_required(
        "assets", [&](const toml_value& list) { bag.assets = read_ids(list, max_assets_in_a_bag, add); });
    table.with_required("slots", [&](const toml_value& slots) { bag.slots = slots.integer(0, max_amount); });
    table.with("plus", [&](const toml_value& plus) { require_own_id(bag.plus = read_id(plus), plus, into); });
  });
}

}  // namespace bursar::codec
