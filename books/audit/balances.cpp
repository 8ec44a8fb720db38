#include "books/audit/balances.hpp"

#include <fmt/format.h>

#include "codec/unsaved.hpp"

namespace bursar::books {
namespace {

using economy::in_quotes;

std::string balance_fault(const account_replay& log, const std::string& asset, const amount* held) {
  const auto sum = log.sum_of(asset);
  if (held == nullptr)
    return fmt::format("has no balance of {}, but its ledger sums to {}", in_quotes(asset), sum);
  if (!log.state().balances.contains(asset))
    return fmt::format("holds {} {} with no ledger", *held, in_quotes(asset));
  return fmt::format("holds {} {}, but its ledger sums to {}", *held, in_quotes(asset), sum);
}

std::optional<codec::unsaved_balances> readable(std::string_view unsaved) {
  try {
    return codec::decode_unsaved(unsaved);
  } catch (const codec::decode_error&) {
    return std::nullopt;
  }
}

codec::position last_row_of(const account_replay& log) {
  return {log.account(), log.state().head.sequence};
}

}  // namespace

void compare_balances(const account_replay& log, const account_tables& stored,
                      std::vector<difference>& found) {
  const auto decoded = readable(stored.unsaved);
  const auto carried = decoded.value_or(codec::unsaved_balances{});
  auto still_carried = carried;
  const auto check = [&](const std::string& asset, const amount* saved) {
    const auto sum = log.sum_of(asset);
    const auto* newer = economy::find(carried, asset);
    // A row that is lost may be the one that had the saved amount.
    const bool may_trail =
        saved == nullptr || *saved == sum || log.has_lost_rows() || log.held_lately(asset, *saved);
    const auto* held = newer != nullptr && may_trail ? newer : saved;
    const auto units = held != nullptr ? *held : 0;
    // `current_balances` shows only what has a row.
    const bool lacks_row = saved == nullptr && held != nullptr;
    if (units == sum && !lacks_row) return;
    found.push_back({balance_fault(log, asset, units == sum ? nullptr : held), log.vouches_for(asset),
                     balance_row{log.account(), asset, sum}, balance_row{log.account(), asset, units}});
    if (newer != nullptr && *newer != sum && log.vouches_for(asset)) still_carried.erase(asset);
  };
  const auto is_saved = [&](const std::string& asset) {
    return std::ranges::binary_search(stored.balances, asset, {}, &balance_row::asset);
  };
  for (const auto& row : stored.balances) check(row.asset, &row.held);
  for (const auto& [asset, last] : log.state().balances) {
    if (!is_saved(asset)) check(asset, nullptr);
  }
  for (const auto& [asset, held] : carried) {
    if (!is_saved(asset) && !log.state().balances.contains(asset)) check(asset, nullptr);
  }
  if (decoded && still_carried == carried) return;
  const auto place = last_row_of(log);
  found.push_back({fmt::format("has wrong balances in the column `unsaved` of row {}", place.sequence),
                   log.is_whole(), unsaved_edit{place, codec::encode_unsaved(still_carried)},
                   unsaved_edit{place, stored.unsaved}});
}

void save_carried(store& db, const account_replay& log) {
  const auto unsaved = db.read(query::survey{std::array{&log.account()}}).heads.at(0).unsaved;
  if (unsaved.empty()) return;
  const auto balances = readable(unsaved);
  if (!balances) {
    throw error{
        of_account(log.account(),
                   "has a last row whose `unsaved` can't be read, so `balances` may be behind: put it "
                   "back, or set `balances` right and `unsaved` to NULL")};
  }
  change_set saved{.others = {unsaved_edit{last_row_of(log), ""}}};
  for (const auto& [asset, held] : *balances) saved.put(balance_row{log.account(), asset, held});
  db.write(saved);
}

}  // namespace bursar::books
