#include "economy/rules/refunds/whereabouts.hpp"

#include "economy/rules/holds.hpp"
#include "economy/rules/moves/homes.hpp"
#include "economy/rules/time.hpp"

namespace bursar::economy {
namespace {

/// The account's later entries that pass the filter, oldest first.
std::vector<const entry*> entries_past(const position& first, history_filter filter, const situation& s) {
  // A filtered page searches at least so many rows. Stretches at fixed places let one load bring them all.
  constexpr sequence_number stretch = 8192;
  page wanted{.account = first.account, .count = max_page_limit, .filter = std::move(filter)};
  std::vector<const entry*> found;
  const auto next = s.books.account(first.account).next_sequence();
  for (auto end = (next / stretch + 1) * stretch; end > first.sequence; end -= stretch) {
    const auto start = std::max(end - stretch, first.sequence + 1);
    for (wanted.before = end; wanted.before > start;) {
      const auto rows = s.books.find_page(wanted).rows;
      std::ranges::copy_if(rows, std::back_inserter(found),
                           [&](const entry* row) { return row->sequence >= start; });
      wanted.before = std::ssize(rows) == wanted.count ? rows.back()->sequence : start;
    }
  }
  std::ranges::reverse(found);
  return found;
}

/// Those of these ops that bear on the asset, also in each account that its own was merged into.
std::vector<const entry*> entries_after(const entry& first, const std::string& asset,
                                        const std::vector<std::string>& ops, const situation& s) {
  std::vector<const entry*> found;
  position place{first.account, first.sequence};
  auto version = first.version;
  for (std::size_t merges = 0; place.sequence != 0 && merges <= max_merged_accounts; ++merges) {
    std::ranges::copy(entries_past(place, {.assets = {asset}, .ops = ops, .after_version = version}, s),
                      std::back_inserter(found));
    const auto* closed = s.books.account(place.account).find_mark<marks::closed>();
    if (closed == nullptr) break;
    place = {closed->into, closed->into_sequence};
    version = closed->into_version;
  }
  return found;
}

void add_holds_of_lots(const entry& given, const lot_record& gained, const refund& op, const situation& s,
                       std::set<position>& holds) {
  if (home_of(given.account, s).on_hold(gained.asset) == 0) return;
  auto wanted = gained.given;
  if (!op.debt) wanted = take_lapsed(wanted, s.now);
  if (wanted.empty()) return;
  for (const auto* opened : entries_after(given, gained.asset, {"hold", "move_in"}, s)) {
    opened->for_each<lot_record>([&](lot_record held) {
      const auto is_there = [&](const lot& each) { return !take_same(held.taken, each).empty(); };
      if (held.asset == gained.asset && std::ranges::any_of(wanted, is_there))
        holds.insert({opened->account, opened->sequence});
    });
  }
}

}  // namespace

void release_holds_of(const entry& given, const refund& op, const situation& s) {
  const auto& home = home_of(given.account, s).id();
  std::set<position> holds;
  given.for_each<item_record>([&](const item_record& each) {
    if (each.place != item_place::inventory || (!op.partial && !op.debt)) return;
    const auto* last = s.books.find_item_in(home, each.item.id);
    // Nothing changes an item on hold, so its last step is the hold's.
    if (last != nullptr && last->place == item_place::on_hold)
      holds.insert(s.books.find_item(each.item.id)->at);
  });
  given.for_each<lot_record>([&](const lot_record& each) { add_holds_of_lots(given, each, op, s, holds); });
  for (const auto& opened : holds) release_for_refund(opened, s);
  if (!holds.empty()) let_time_pass(home, s);
}

bool lapsed_units::may_have(const parcel& given, const asset_terms& terms, timestamp now) {
  const auto has_lapsed = [&](const lot& each) { return each.step.count() == 0 && each.at <= now; };
  return given.units != 0 && (terms.has_expired(now) || std::ranges::any_of(given.lots, has_lapsed));
}

lapsed_units::lapsed_units(const entry& since, std::string asset, const situation& s)
    : asset_(std::move(asset)) {
  if (const auto& terms = s.catalog.terms_of(asset_); terms.has_expired(s.now)) expired_ = terms.expires;
  // Nothing says what became of those that were due before their import, so they count as unused.
  since.for_each<lot_record>([&](lot_record given) {
    if (given.asset == asset_ && is_any_of<move_in>(*since.request) && !s.catalog.terms_of(asset_).extends)
      lots_ = take_lapsed(given.given, since.time);
  });
  lot_list written_off;
  auto last_expiry = since.time;
  // A refund that took nothing else bears on the asset by its write-off.
  for (const auto* later : entries_after(since, asset_, {"expire", "refund", "chargeback"}, s)) {
    if (is_any_of<expire>(*later->request)) add(*later, std::exchange(last_expiry, later->time));
    later->for_each<write_off_record>([&](const write_off_record& each) {
      if (each.asset == asset_) written_off.insert(written_off.end(), each.lots.begin(), each.lots.end());
    });
  }
  if (expired_) lots_ = {{units_in(lots_) + home_of(since.account, s).on_hold(asset_), *expired_}};
  for (const auto& each : written_off) take_same(lots_, {each.units, expired_.value_or(each.at)});
}

void lapsed_units::add(const entry& expiry, timestamp after) {
  amount unlisted = 0;
  for (const auto& line : expiry.lines) unlisted -= line.asset == asset_ ? line.change : 0;
  expiry.for_each<lot_record>([&](const lot_record& each) {
    if (each.asset != asset_) return;
    unlisted -= units_in(each.taken);
    std::ranges::copy_if(each.taken, std::back_inserter(lots_),
                         [](const lot& part) { return part.step.count() == 0; });
  });
  // Release 1.1 listed no lots, so these may be of any time since the expiry before.
  if (unlisted > 0) lots_.push_back({unlisted, expiry.time, {}, std::max(expiry.time - after, {})});
}

lot_list lapsed_units::write_off(parcel& given) {
  lot_list found;
  for (const auto& each : expired_ ? lot_list{{given.units, *expired_}} : given.lots) {
    if (const auto units = units_in(take_same(lots_, each)); units != 0) found.push_back({units, each.at});
  }
  given.units -= units_in(found);
  expired_ ? take_first(given.lots, units_in(found)) : take_like(given.lots, found, max_amount);
  return found;
}

}  // namespace bursar::economy
