#include "economy/rules/items.hpp"
#include "economy/rules/posting.hpp"

namespace bursar::economy {
namespace {

/// The sum of the moves whose `end`, sender or receiver, is `account`.
amounts total(const transfer& op, std::string transfer::move::*end, const std::string& account) {
  amounts sum;
  for (const auto& move : op.moves) {
    if (move.*end != account) continue;
    for (const auto& [asset, units] : move.assets) sum[asset] += units;
  }
  return sum;
}

}  // namespace

outcome rule(const transfer& op, const situation& s) {
  std::vector<found_items> named;
  std::optional<refusal> barred;
  for (const auto& move : op.moves) {
    if (auto invalid = check_taken_by_count(move.assets, s)) return *invalid;
    const auto& found = named.emplace_back(find_held(move.from, move.items, s));
    keep_first(barred, found.refused);
    keep_first(barred, check_tradable(move.from, move.assets, found.held, s));
  }
  std::vector<posting> wallets;
  for (const auto& id : accounts_of(s.request)) wallets.emplace_back(s.books.account(id), s);
  for (const auto& wallet : wallets) {
    if (auto refused = check_not_frozen(wallet.account(), s)) return *refused;
  }
  if (auto refused = check_version(s)) return *refused;
  if (barred) return *barred;

  for (auto& wallet : wallets) {
    const auto& id = wallet.account().id();
    if (auto refused = wallet.pay(total(op, &transfer::move::from, id))) return naming_account(*refused);
    for (const auto& [asset, units] : total(op, &transfer::move::to, id)) wallet.give(asset, units);
    for (auto found = named.begin(); const auto& move : op.moves) {
      for (const auto& each : found++->held) {
        if (move.from == id) wallet.step(each, item_place::passed_on, -1);
        if (move.to == id) wallet.receive(each);
      }
    }
  }
  effects made;
  for (auto& wallet : wallets) {
    if (auto refused = wallet.check_caps()) return naming_account(*refused);
    wallet.close(made);
  }
  return made;
}

}  // namespace bursar::economy
