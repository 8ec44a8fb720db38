#include "economy/log/history_filter.hpp"

#include "economy/request/requests.hpp"

namespace bursar::economy {
namespace {

bool bears_on(const entry& stored, const std::string& asset) {
  const auto& said = stored.remarks;
  bool found = said.discarded.contains(asset) || said.converted.contains(asset) ||
               said.shortfall.contains(asset) || (said.refusal && said.refusal->details.asset == asset);
  stored.for_each_gain(
      [&](const std::string& changed, amount /*gain*/) { found = found || changed == asset; });
  // An imported hold changes no balance.
  stored.for_each<hold_record>(
      [&](const hold_record& each) { found = found || each.assets.contains(asset); });
  stored.for_each<item_record>([&](const item_record& each) { found = found || each.item.asset == asset; });
  stored.for_each<write_off_record>(
      [&](const write_off_record& each) { found = found || each.asset == asset; });
  return found;
}

}  // namespace

history_filter filter_of(const history& op, const catalog& terms) {
  history_filter filter{.ops = op.ops,
                        .since = op.since.value_or(timestamp::min()),
                        .until = op.until.value_or(timestamp::max()),
                        .after_version = op.after_version.value_or(-1)};
  if (op.asset.empty()) return filter;
  filter.assets = terms.members_of(op.asset);
  // A refusal names the pool itself.
  if (terms.pools.contains(op.asset)) filter.assets.push_back(op.asset);
  return filter;
}

bool history_filter::admits(std::string_view op, timestamp time, std::int64_t version) const {
  return time >= since && time < until && version > after_version &&
         (ops.empty() || std::ranges::count(ops, op) != 0);
}

bool history_filter::passes(const entry& stored) const {
  return admits(op_name(*stored.request), stored.time, stored.version) &&
         (assets.empty() ||
          std::ranges::any_of(assets, [&](const auto& id) { return bears_on(stored, id); }));
}

}  // namespace bursar::economy
