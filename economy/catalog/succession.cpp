#include "economy/catalog/succession.hpp"

#include <fmt/format.h>

#include "economy/catalog/renames.hpp"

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

fault expiry_fault(const asset_terms& current, const asset_terms& next, timestamp now) {
  if (next.expires == current.expires) {
    if (next.becomes == current.becomes || !current.has_expired(now)) return std::nullopt;
    return "has expired, so what it becomes can't change";
  }
  if (current.has_expired(now)) return "has expired, so its expires can't change; give the next one a new id";
  if (next.has_expired(now)) return "can't be given an expires that has passed; give it a time to come";
  return std::nullopt;
}

fault paid_fault(const asset_terms& current, const asset_terms& next) {
  if (current.paid && !next.paid) return "was published with paid = true, and that can't be unset";
  if (next.paid && current.has_lots) return "has had lasts, so it can't become paid; give it a new id";
  return std::nullopt;
}

fault asset_fault(const asset_terms& current, const asset_terms* next, timestamp now) {
  if (next == nullptr) return "can't be dropped, since accounts may hold it: declare it again";
  if (next->unique != current.unique) {
    return fmt::format("was published {} unique = true, and that can't change; give it a new id",
                       current.unique ? "with" : "without");
  }
  if (!next->becomes.empty() && current.has_lots) return "has had lasts, so it can't have becomes";
  if (auto found = expiry_fault(current, *next, now)) return found;
  return paid_fault(current, *next);
}

/// `current` is null for a new asset, which has been as it is all along.
void inherit(const asset_terms* current, asset_terms& next, timestamp now) {
  // An account that was idle through more changes than these gets nothing for the oldest.
  constexpr std::size_t max_phases = 16;
  next.has_lots = next.lasts || (current != nullptr && current->has_lots);
  auto& phases = next.regen_phases;
  if (current == nullptr) {
    if (next.regen) phases = {{timestamp{}, next.regen}};
    return;
  }
  next.paid_since = next.paid && !current->paid ? now : current->paid_since;
  phases = current->regen_phases;
  if (next.regen == current->regen) return;
  // Otherwise one publication under a clock that was ahead would hold off every later change.
  std::erase_if(phases, [&](const regen_phase& earlier) { return earlier.since > now; });
  phases.push_back({now, next.regen});
  if (phases.size() > max_phases) phases.erase(phases.begin());
}

}  // namespace

std::vector<std::string> succession_faults(const catalog& current, const catalog& next, timestamp now) {
  auto faults = rename_faults(current, next);
  for (const auto& [id, terms] : current.assets) {
    if (const auto found = asset_fault(terms, find(next.assets, id), now))
      faults.push_back(fmt::format("asset {} {}", in_quotes(id), *found));
  }
  const auto kinds = every_reward_of(current);
  for (const auto& [id, terms] : next.rewards) {
    for (const auto& old_id : {id, terms.was.value_or("")}) {
      const auto* kind = find(kinds, old_id);
      if (kind == nullptr || *kind == terms.kind()) continue;
      faults.push_back(fmt::format("reward {} was published as {} and can't become {}; give it a new id{}",
                                   in_quotes(old_id), name_of(*kind), name_of(terms.kind()),
                                   old_id != id ? R"(, with was = "")" : ""));
    }
  }
  return faults;
}

catalog succeed(const catalog& current, catalog next, timestamp now) {
  for (auto& [id, terms] : next.assets) inherit(find(current.assets, id), terms, now);
  next.dropped_rewards = every_reward_of(current);
  std::erase_if(next.dropped_rewards, [&](const auto& known) { return next.rewards.contains(known.first); });
  next.calendar_has_moved =
      current.calendar_has_moved || (current.version != 0 && next.calendar != current.calendar);
  next.lineage = lineage_after(current, next);
  next.version = current.version;
  return next;
}

bool says_the_same(const catalog& current, const catalog& next) {
  return succeed(current, next, timestamp{}) == current;
}

std::set<std::string> assets_kept(const catalog& current, const catalog& earlier, timestamp now) {
  std::set<std::string> kept;
  std::vector<std::string> left;
  for (const auto& [id, terms] : current.assets) {
    if (asset_fault(terms, find(earlier.assets, id), now)) left.push_back(id);
  }
  while (!left.empty()) {
    const auto [id, is_new] = kept.insert(std::move(left.back()));
    left.pop_back();
    if (!is_new) continue;
    const auto& terms = current.terms_of(*id);
    for (const auto& [target, rate] : terms.becomes) {
      const auto& old = earlier.terms_of(target);
      if (old.expires && old.expires <= terms.expires) left.push_back(target);
    }
    for (const auto& [target, rate] : terms.overflow_into) {
      if (!earlier.terms_of(target).overflow_into.empty()) left.push_back(target);
    }
  }
  return kept;
}

catalog reverted(const catalog& current, catalog earlier, timestamp now) {
  for (const auto& id : assets_kept(current, earlier, now)) {
    auto kept = current.assets.at(id);
    // Nothing else of a kept asset gives any. One that regenerates would start full without it.
    if (!kept.regen && !earlier.terms_of(id).initial) kept.initial.reset();
    earlier.assets[id] = std::move(kept);
  }
  // What comes back goes on from today's counts, whatever it said when it was new.
  const auto forget_was = [](auto& all) {
    for (auto& [id, terms] : all) {
      if (terms.was == "") terms.was.reset();
    }
  };
  forget_was(earlier.offers);
  forget_was(earlier.rewards);
  forget_was(earlier.tables);
  return earlier;
}

}  // namespace bursar::economy
