#include "economy/rules/regen.hpp"

#include "economy/rules/deals.hpp"
#include "economy/rules/initial.hpp"
#include "economy/rules/posting.hpp"
#include "economy/rules/rentals.hpp"
#include "economy/rules/time.hpp"

namespace bursar::economy {
namespace {

/// The units of a balance that have lapsed, in the order of their times.
std::vector<expiry> lapsed_in(const account_view& account, const std::string& asset, const situation& s) {
  const auto& terms = s.catalog.terms_of(asset);
  std::vector<expiry> lapsed;
  if (terms.unique) {
    for (const auto& each : lapsed_rentals(account, max_items_made, s)) {
      if (each.item.asset == asset) lapsed.push_back({1, each.item.until.value()});
    }
  } else if (const auto* kept = account.find_mark<marks::expiries>(asset)) {
    auto lots = kept->lots;
    lapsed = expiries_of(take_lapsed(lots, std::min(s.now, terms.expires.value_or(never))));
  }
  if (terms.has_expired(s.now)) lapsed.push_back({account.balance(asset), terms.expires.value()});
  return lapsed;
}

class growth {
 public:
  growth(const account_view& account, const std::string& asset, timestamp counted_to, const situation& s)
      : due{0, counted_to},
        account_(account),
        s_(s),
        owned_(account.balance(asset) + account.on_hold(asset) - account.owed(asset)),
        max_(s.catalog.terms_of(asset).max) {}

  void go_on_until(timestamp end, const regen_terms& terms) {
    auto plus = terms.plus.empty() ? 0 : account_.balance(terms.plus);
    for (const auto& [units, at] : plus != 0 ? lapsed_in(account_, terms.plus, s_) : std::vector<expiry>{}) {
      if (at > end) break;
      fill_until(at, terms, plus);
      plus = left_of(plus, units);
    }
    fill_until(end, terms, plus);
  }

  regen_due due;

 private:
  void fill_until(timestamp end, const regen_terms& terms, amount plus) {
    const auto up_to = std::max(terms.up_to, std::min(terms.up_to + plus, max_));
    const auto room = left_of(up_to, owned_ + due.units);
    const auto periods = std::max<amount>((end - due.counted_to) / terms.every, 0);
    const auto gain = std::min(capped_product(terms.units, periods), room);
    due.units += gain;
    due.counted_to = gain == room ? std::max(due.counted_to, end) : due.counted_to + terms.every * periods;
    due.next = gain == room ? std::nullopt : std::optional{due.counted_to + terms.every};
  }

  const account_view& account_;
  const situation& s_;
  amount owned_;
  amount max_;
};

amount full_tank(const account_view& account, const asset_terms& terms) {
  return terms.regen ? std::min(terms.regen->up_to + account.balance(terms.regen->plus), terms.max) : 0;
}

void note_regen_of(const std::string& asset, const account_view& account, std::vector<record>& records,
                   const situation& s) {
  const auto due = regen_due_to(account, asset, s);
  const auto* last = account.find_mark<marks::regen>(asset);
  // Units that are due come with a mark of their own.
  if (due.units == 0 && (last == nullptr || last->counted_to != due.counted_to))
    records.emplace_back(put_mark(asset, marks::regen{due.counted_to}));
}

}  // namespace

regen_due regen_due_to(const account_view& account, const std::string& asset, const situation& s) {
  const auto& terms = s.catalog.terms_of(asset);
  const auto* last = account.find_mark<marks::regen>(asset);
  if (last == nullptr && is_new_to(account, asset))
    return {terms.initial && awaits_initial(account, asset) ? 0 : full_tank(account, terms), s.now};
  growth grown{account, asset, last != nullptr ? last->counted_to : timestamp{}, s};
  auto& due = grown.due;
  const auto& phases = terms.regen_phases;
  std::optional<std::chrono::seconds> every;
  for (auto phase = phases.begin(); phase != phases.end() && phase->since <= s.now; ++phase) {
    const auto pace = phase->terms ? std::optional{phase->terms->every} : std::nullopt;
    // Part of a period carries over only to one of the same length.
    if (std::exchange(every, pace) != pace || !pace) due.counted_to = std::max(due.counted_to, phase->since);
    due.next.reset();
    const auto end = std::next(phase) != phases.end() ? std::min(std::next(phase)->since, s.now) : s.now;
    if (phase->terms) grown.go_on_until(end, *phase->terms);
  }
  return due;
}

void regenerate(const std::string& account, const situation& s) {
  amounts gains;
  effects made;
  for (const auto& asset : s.catalog.index.regenerating) {
    const auto due = regen_due_to(s.books.account(account), asset, s);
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

void note_regen_so_far(const account_view& account, std::span<const ledger_line> lines,
                       std::vector<record>& records, const situation& s) {
  std::set<std::string> raised;
  for (const auto& line : lines) {
    if (const auto* assets = find(s.catalog.index.raised_by, line.asset))
      raised.insert(assets->begin(), assets->end());
  }
  for (const auto& line : lines) {
    if (!s.catalog.terms_of(line.asset).regen_phases.empty() && !raised.contains(line.asset))
      note_regen_of(line.asset, account, records, s);
  }
  for (const auto& asset : raised) {
    // A mark would take the place of its start.
    if (!awaits_initial(account, asset) || std::ranges::count(lines, asset, &ledger_line::asset) != 0)
      note_regen_of(asset, account, records, s);
  }
}

}  // namespace bursar::economy
