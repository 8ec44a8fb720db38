#include "economy/rules/refunds/share.hpp"

#include "economy/rules/prices.hpp"

namespace bursar::economy {
namespace {

using turnovers = std::map<std::string, turnover>;

/// A row of schema 1 doesn't say what its pools drew. Today's price tells if it would draw just the same, and
/// there is nothing to tell if only one asset was taken.
std::optional<std::vector<pool_record>> infer_pools(const entry& old, const turnovers& moved,
                                                    const catalog& terms) {
  amounts taken;
  for (const auto& [asset, each] : moved) {
    if (each.taken.units != 0) taken[asset] = each.taken.units;
  }
  const auto* op = std::get_if<purchase>(&old.request->op);
  if (op == nullptr || taken.size() < 2) return std::vector<pool_record>{};
  const auto* offer = find(terms.offers, op->offer);
  if (offer == nullptr || !multiplies(offer->price, op->quantity)) return std::nullopt;
  std::map<std::string, pool_record> by_name;
  const auto lacking = draw_price(offer->price, op->quantity, terms,
                                  [&](const std::string& asset, amount wanted, const std::string& name) {
                                    const auto units = std::min(taken[asset], wanted);
                                    taken[asset] -= units;
                                    if (units != 0) by_name[name].parts.push_back({asset, units});
                                    return units;
                                  });
  if (lacking || !without_zeros(std::move(taken)).empty()) return std::nullopt;
  std::vector<pool_record> pools;
  pools.reserve(by_name.size());
  for (auto& [name, pool] : by_name) pools.push_back(std::move(pool));
  return pools;
}

/// What the last so many of the `whole` units drew from the pools.
amounts drawn_by_last(amount count, amount whole, const std::vector<pool_record>& pools) {
  amounts drawn;
  for (const auto& [parts] : pools) {
    amount total = 0;
    for (const auto& each : parts) total += each.units;
    auto kept = total - total / whole * count;
    for (const auto& each : parts) {
      const auto units = std::min(kept, each.units);
      drawn[each.asset] += each.units - units;
      kept -= units;
    }
  }
  return drawn;
}

}  // namespace

std::optional<turnovers> share_of(const entry& original, unit_span units, const situation& s) {
  auto moved = turnover_of(original);
  if (units.count == units.whole) return moved;
  auto pools =
      original.is_of_schema_1() ? infer_pools(original, moved, s.catalog) : std::vector<pool_record>{};
  if (!pools) return std::nullopt;
  original.for_each<pool_record>([&](const pool_record& each) { pools->push_back(each); });
  const auto by_last = [&](amount count) {
    return s.catalog.as_converted(drawn_by_last(count, units.whole, *pools), s.now);
  };
  auto pooled = by_last(units.whole);
  auto before = by_last(units.undone);
  auto after = by_last(units.undone + units.count);
  for (const auto& [asset, part] : pooled) moved.try_emplace(asset);

  for (auto& [asset, each] : moved) {
    auto& [given, taken] = each;
    // A line is net, so the goods hide as much of what a pool drew of the same asset.
    const auto hidden = std::max<amount>(pooled[asset] - taken.units, 0);
    given.units += hidden;
    taken.units += hidden;
    const auto outside_pools = taken.units - pooled[asset];
    if (given.units % units.whole != 0 || outside_pools % units.whole != 0) return std::nullopt;
    const auto gain = given.units / units.whole;
    const auto price = outside_pools / units.whole;
    // Any of its paid units will do, since the lot is one.
    auto own_lots = std::exchange(given.paid, {});
    given = slice_from_end(given, gain * units.undone, gain * units.count);
    given.paid = std::move(own_lots);
    taken = slice_from_end(taken, price * units.undone + before[asset],
                           price * units.count + after[asset] - before[asset]);
  }
  return moved;
}

}  // namespace bursar::economy
