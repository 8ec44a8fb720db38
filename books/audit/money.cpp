#include "books/audit/money.hpp"

#include <fmt/format.h>

#include "books/audit/findings.hpp"
#include "persistence/catalogs.hpp"

namespace bursar::books {
namespace {

using economy::in_quotes;

amount owed_by(const economy::marks::debt* debt) {
  return debt != nullptr ? debt->owed : 0;
}

amount owed_in(const economy::account_changes& state, const std::string& asset) {
  return owed_by(state.find_mark<economy::marks::debt>(asset));
}

/// An edited row may have any numbers.
amount change_by(const economy::debt_record& debt) {
  return wrapping_difference(wrapping_sum(debt.owed, debt.moved), debt.repaid);
}

/// What a hold returns too late to pay a debt.
amount lapsed_arrivals(const economy::entry& entry, const std::string& asset) {
  economy::lot_list given;
  entry.for_each<economy::lot_record>([&](const economy::lot_record& each) {
    if (each.asset == asset) given = each.given;
  });
  return units_in(take_lapsed(given, entry.time));
}

/// The same for an asset that has expired as a whole. It is rare, so the catalog is read each time.
bool returns_expired(const economy::entry& entry, const economy::ledger_line& line, store& db) {
  const auto* end = entry.last<economy::hold_end_record>();
  if (end == nullptr || line.change > economy::amount_in(end->assets, line.asset)) return false;
  const auto terms = read_catalog_version(db, entry.catalog_version);
  return !terms || terms->terms_of(line.asset).has_expired(entry.time);
}

economy::fault units_fault(const economy::entry& entry) {
  amounts unexplained;
  entry.for_each<economy::paid_record>([&](const economy::paid_record& lots) {
    auto& sum = unexplained[lots.asset];
    for (const auto& each : lots.changes) sum = wrapping_sum(sum, each.units);
  });
  if (unexplained.empty()) return std::nullopt;
  const auto explain = [&](const std::string& asset, amount units) {
    if (const auto sum = unexplained.find(asset); sum != unexplained.end())
      sum->second = wrapping_difference(sum->second, units);
  };
  entry.for_each_gain(explain);
  entry.for_each<economy::debt_record>(
      [&](const economy::debt_record& debt) { explain(debt.asset, change_by(debt)); });
  for (const auto& [asset, units] : unexplained) {
    if (units != 0) return fmt::format("changes the lots of {} by other than its units", in_quotes(asset));
  }
  return std::nullopt;
}

}  // namespace

lot_replay::lot_replay(const std::string& account, const std::vector<economy::paid_record>& records) {
  for (const auto& [asset, changes] : records) {
    for (const auto& each : changes) lots_[{account, asset, each.hold, each.left.slot}] = each.left;
  }
}

std::vector<economy::paid_record> lot_replay::as_records() const {
  std::vector<economy::paid_record> records;
  for (const auto& [key, lot] : lots_) {
    if (records.empty() || records.back().asset != key.asset) records.push_back({key.asset});
    records.back().changes.push_back({.left = lot, .hold = key.hold});
  }
  return records;
}

economy::fault lot_replay::add(const economy::entry& entry) {
  economy::fault found;
  entry.for_each_lot_change([&](const economy::lot_key& key, const economy::lot_change& change) {
    auto& lot = lots_[key];
    auto built_on = change.left;
    built_on.units -= change.units;
    built_on.money -= change.money;
    if (lot.units != 0 ? built_on != lot : built_on.units != 0 || built_on.money != 0) {
      found = fmt::format("breaks the chain of a lot of {}", in_quotes(key.asset));
      note_unrecorded(key.asset, lot, -1);
      note_unrecorded(key.asset, built_on, 1);
    }
    lot = change.left;
    if (lot.units == 0) lots_.erase(key);
  });
  if (!entry.remarks.accepted) return found ? found : units_fault(entry);
  unrecorded_.clear();
  return std::nullopt;
}

void lot_replay::note_unrecorded(const std::string& asset, const economy::paid_lot& lot, amount sign) {
  auto& sum = unrecorded_[{asset, lot.currency, lot.store}];
  sum = {economy::lot_flow::spent,
         std::clamp(sum.units + sign * lot.units, -max_amount, max_amount),
         std::clamp(sum.money + sign * lot.money, -max_amount, max_amount),
         {.currency = lot.currency, .store = lot.store}};
}

std::map<std::string, std::vector<economy::lot_change>> lot_replay::unrecorded() const {
  std::map<std::string, std::vector<economy::lot_change>> by_asset;
  for (const auto& [line, sum] : unrecorded_) {
    if (sum.units != 0 || sum.money != 0) by_asset[line.front()].push_back(sum);
  }
  return by_asset;
}

economy::fault debt_fault(const economy::entry& entry, const economy::account_changes& before, store& db) {
  if (entry.remarks.accepted) return std::nullopt;
  amounts due;
  entry.for_each<economy::debt_record>([&](const economy::debt_record& debt) {
    due[debt.asset] = wrapping_sum(owed_in(before, debt.asset), change_by(debt));
  });
  amounts set;
  entry.for_each<economy::mark_record>([&](const economy::mark_record& each) {
    if (each.id.kind == economy::marks::debt::kind)
      set[each.id.name] = owed_by(each.puts<economy::marks::debt>());
  });
  if (due != set) return "changes a debt by other than what it owed and repaid";
  for (const auto& line : entry.lines) {
    const auto* changed = economy::find(set, line.asset);
    const auto owed = changed != nullptr ? *changed : owed_in(before, line.asset);
    if (owed != 0 && line.change > lapsed_arrivals(entry, line.asset) && !returns_expired(entry, line, db))
      return fmt::format("adds {} while some is owed", in_quotes(line.asset));
  }
  return std::nullopt;
}

}  // namespace bursar::books
