#include "economy/catalog/succession.hpp"

#include <fmt/format.h>

namespace bursar::economy {
namespace {

std::map<std::string, reward_kind> every_reward_of(const catalog& published) {
  auto kinds = published.dropped_rewards;
  for (const auto& [id, terms] : published.rewards) kinds[id] = terms.kind();
  return kinds;
}

std::string_view name_of(reward_kind kind) {
  if (kind == reward_kind::plain) return "plain";
  return kind == reward_kind::periodic ? "periodic" : "exclusive";
}

}  // namespace

fault succession_fault(const catalog& current, const catalog& next) {
  for (const auto& [id, terms] : current.assets) {
    if (!next.assets.contains(id)) {
      return fmt::format("asset {} can't be dropped, since accounts may hold it", quoted(id));
    }
    if (next.is_unique(id) != terms.unique) {
      return fmt::format("asset {} was published {} unique = true, and that can't change; give it a new id",
                         quoted(id), terms.unique ? "with" : "without");
    }
  }
  for (const auto& [id, kind] : every_reward_of(current)) {
    const auto* terms = find(next.rewards, id);
    if (terms != nullptr && terms->kind() != kind) {
      return fmt::format("reward {} was published as {} and can't become {}; give it a new id", quoted(id),
                         name_of(kind), name_of(terms->kind()));
    }
  }
  return std::nullopt;
}

catalog succeed(const catalog& current, catalog next) {
  next.dropped_rewards = every_reward_of(current);
  std::erase_if(next.dropped_rewards, [&](const auto& known) { return next.rewards.contains(known.first); });
  next.version = current.version;
  if (next != current || current.version == 0) ++next.version;
  return next;
}

}  // namespace bursar::economy
