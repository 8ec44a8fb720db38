// A closing export takes a large account's goods in several entries, and the first closes it. The file is
// then written from those entries, so it can be written again.
#include "economy/rules/moves/departure.hpp"

#include "economy/rules/posting.hpp"

namespace bursar::economy {

std::optional<refusal> check_no_holds(const situation& s) {
  s.books.await_time(s.request.account);
  if (s.owner().all_on_hold().empty()) return std::nullopt;
  return refusal{error_code::has_holds,
                 fmt::format("account {} has open holds: capture or release them first", s.request.account),
                 {}};
}

std::vector<item_record> first_items(const situation& s) {
  const auto wanted = std::min(s.catalog.count_items(s.owner().balances()), max_items_made);
  std::vector<item_record> found;
  if (wanted == 0) return found;
  for (const auto* each : s.books.find_items({s.request.account, "", 0, max_items_made}))
    found.push_back(each->last);
  if (std::ssize(found) != wanted) {
    s.books.note_obstacle(
        {error_code::database, fmt::format("account {} has other items than its balances count; run an audit",
                                           in_quotes(s.request.account))});
  }
  return found;
}

/// Its result has `quantity_left` while the account has more.
outcome rule(const move_out& op, const situation& s) {
  constexpr std::size_t lots_in_an_entry = 8192;
  const auto& account = s.owner();
  const auto balances = account.balances();
  effects made;
  if (account.find_mark<marks::closed>() == nullptr) {
    if (auto refused = check_no_holds(s)) return *refused;
    made.records.emplace_back(put_mark("", marks::closed{.with_all = op.with_all, .at = s.now}));
  } else if (balances.empty()) {
    return reply_to(s.request);
  }
  posting wallet{s};
  for (auto& each : first_items(s)) wallet.step(std::move(each), item_place::destroyed, -1);
  auto lots_left = lots_in_an_entry;
  for (const auto& [asset, units] : balances) {
    if (!s.catalog.is_unique(asset)) wallet.migrate_out(asset, lots_left);
    add_capped(made.remarks.units_left, wallet.balance(asset));
  }
  for (const auto& [asset, owed] : account.debts()) wallet.move_debt(asset, -owed);
  wallet.close(made);
  return made;
}

}  // namespace bursar::economy
