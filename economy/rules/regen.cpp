#include "economy/rules/regen.hpp"

#include "economy/rules/posting.hpp"
#include "economy/rules/time.hpp"

namespace bursar::economy {
namespace {

void grow_until(timestamp end, const regen_terms& terms, amount owned, regrowth& grown) {
  const auto room = std::max<amount>(terms.up_to - owned - grown.units, 0);
  const auto periods = std::max<amount>((end - grown.counted_to) / terms.every, 0);
  const auto gain = std::min(capped_product(terms.units, periods), room);
  grown.units += gain;
  if (gain == room) {
    grown.counted_to = std::max(grown.counted_to, end);
    return;
  }
  grown.counted_to += terms.every * periods;
  grown.next = grown.counted_to + terms.every;
}

}  // namespace

regrowth regrowth_of(const account_view& account, const std::string& asset, const situation& s) {
  const auto& terms = s.catalog.terms_of(asset);
  const auto* last = account.find_mark<marks::regen>(asset);
  const auto owned = account.held(asset) + account.on_hold(asset) - account.owed(asset);
  if (last == nullptr && owned == 0 && !account.has_ever_held(asset))
    return {terms.regen ? terms.regen->up_to : 0, s.now};
  regrowth grown{0, last != nullptr ? last->counted_to : timestamp{}};
  const auto& phases = terms.regen_phases;
  std::optional<std::chrono::seconds> every;
  for (auto phase = phases.begin(); phase != phases.end() && phase->since <= s.now; ++phase) {
    const auto pace = phase->terms ? std::optional{phase->terms->every} : std::nullopt;
    // Part of a period carries over only to one of the same length.
    if (std::exchange(every, pace) != pace || !pace)
      grown.counted_to = std::max(grown.counted_to, phase->since);
    grown.next.reset();
    const auto end = std::next(phase) != phases.end() ? std::min(std::next(phase)->since, s.now) : s.now;
    if (phase->terms) grow_until(end, *phase->terms, owned, grown);
  }
  return grown;
}

std::optional<mark_record> regen_mark_due(const account_view& account, const std::string& asset,
                                          const situation& s) {
  if (s.catalog.terms_of(asset).regen_phases.empty()) return std::nullopt;
  const auto due = regrowth_of(account, asset, s);
  const auto* last = account.find_mark<marks::regen>(asset);
  // Units that are due come with a mark of their own.
  if (due.units != 0 || (last != nullptr && last->counted_to == due.counted_to)) return std::nullopt;
  return put_mark(asset, marks::regen{due.counted_to});
}

void regenerate(const std::string& account, const situation& s) {
  amounts gains;
  effects made;
  for (const auto& asset : s.catalog.index.regenerating) {
    const auto due = regrowth_of(s.books.account(account), asset, s);
    if (due.units == 0 || s.catalog.terms_of(asset).has_expired(s.now)) continue;
    gains[asset] = due.units;
    made.records.emplace_back(put_mark(asset, marks::regen{due.counted_to}));
  }
  if (gains.empty()) return;
  record_by_time({.account = account, .op = regen{}}, s, [&](const situation& passing) {
    posting wallet{passing};
    for (const auto& [asset, units] : gains) wallet.receive(asset, {units});
    wallet.close(made);
    return std::move(made);
  });
}

}  // namespace bursar::economy
