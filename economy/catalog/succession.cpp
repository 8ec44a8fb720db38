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

fault expiry_fault(const asset_terms& current, const asset_terms& next, const publication_clock& now) {
  if (next.expires == current.expires) return std::nullopt;
  if (current.has_expired(now()))
    return "has expired, so its expires can't change; give the next one a new id";
  if (next.has_expired(now())) return "can't be given an expires that has passed; give it a time to come";
  return std::nullopt;
}

fault paid_fault(const asset_terms& current, const asset_terms& next) {
  if (current.paid && !next.paid) return "was published with paid = true, and that can't be unset";
  if (next.paid && current.has_lots) return "has had lasts, so it can't become paid; give it a new id";
  return std::nullopt;
}

/// `current` is null for a new asset, which has been as it is all along.
void inherit(const asset_terms* current, asset_terms& next, const publication_clock& now) {
  // An account that was idle through more changes than these gets nothing for the oldest.
  constexpr std::size_t max_phases = 16;
  next.has_lots = next.lasts || (current != nullptr && current->has_lots);
  auto& phases = next.regen_phases;
  if (current == nullptr) {
    if (next.regen) phases = {{timestamp{}, next.regen}};
    return;
  }
  next.paid_since = next.paid && !current->paid ? now() : current->paid_since;
  phases = current->regen_phases;
  if (next.regen == current->regen) return;
  const auto since = now();
  // Otherwise one publication under a clock that was ahead would hold off every later change.
  std::erase_if(phases, [&](const regen_phase& earlier) { return earlier.since > since; });
  phases.push_back({since, next.regen});
  if (phases.size() > max_phases) phases.erase(phases.begin());
}

}  // namespace

fault succession_fault(const catalog& current, const catalog& next, const publication_clock& now) {
  for (const auto& [id, terms] : current.assets) {
    if (!next.assets.contains(id)) {
      return fmt::format("asset {} can't be dropped, since accounts may hold it", in_quotes(id));
    }
    if (next.is_unique(id) != terms.unique) {
      return fmt::format("asset {} was published {} unique = true, and that can't change; give it a new id",
                         in_quotes(id), terms.unique ? "with" : "without");
    }
    const auto& later = next.assets.at(id);
    for (const auto& found : {expiry_fault(terms, later, now), paid_fault(terms, later)}) {
      if (found) return fmt::format("asset {} {}", in_quotes(id), *found);
    }
  }
  for (const auto& [id, kind] : every_reward_of(current)) {
    const auto* terms = find(next.rewards, id);
    if (terms != nullptr && terms->kind() != kind) {
      return fmt::format("reward {} was published as {} and can't become {}; give it a new id", in_quotes(id),
                         name_of(kind), name_of(terms->kind()));
    }
  }
  return std::nullopt;
}

catalog succeed(const catalog& current, catalog next, const publication_clock& now) {
  for (auto& [id, terms] : next.assets) inherit(find(current.assets, id), terms, now);
  next.dropped_rewards = every_reward_of(current);
  std::erase_if(next.dropped_rewards, [&](const auto& known) { return next.rewards.contains(known.first); });
  next.calendar_has_moved =
      current.calendar_has_moved || (current.version != 0 && next.calendar != current.calendar);
  next.version = current.version;
  if (next != current || current.version == 0) ++next.version;
  return next;
}

bool says_the_same(const catalog& current, const catalog& next) {
  return succeed(current, next, [] { return timestamp{}; }) == current;
}

}  // namespace bursar::economy
