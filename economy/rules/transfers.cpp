#include "economy/rules/items.hpp"
#include "economy/rules/posting.hpp"

namespace bursar::economy {
namespace {

amounts sent_by(const std::string& account, const transfer& op) {
  amounts sum;
  for (const auto& move : op.moves) {
    if (move.from != account) continue;
    for (const auto& [asset, units] : move.assets) sum[asset] += units;
  }
  return sum;
}

posting& wallet_of(const std::string& account, std::vector<posting>& wallets) {
  return *std::ranges::find_if(wallets, [&](const posting& each) { return each.account().id() == account; });
}

}  // namespace

outcome rule(const transfer& op, const situation& s) {
  std::vector<found_items> named;
  std::optional<refusal> barred;
  for (const auto& move : op.moves) {
    if (auto invalid = check_taken_by_count(move.assets, s)) return *invalid;
    const auto& found = named.emplace_back(find_in_inventory(move.from, move.items, s));
    keep_first(barred, found.refused);
    keep_first(barred, check_tradable(move.from, move.assets, found.items, s));
  }
  std::vector<posting> wallets;
  for (const auto& id : accounts_of(s.request)) wallets.emplace_back(s.books.account(id), s);
  for (const auto& wallet : wallets) {
    if (auto refused = check_not_frozen(wallet.account(), s)) return *refused;
  }
  if (auto refused = check_version(s)) return *refused;
  if (barred) return *barred;

  for (auto& wallet : wallets) {
    if (auto refused = wallet.send(sent_by(wallet.account().id(), op))) return naming_account(*refused);
  }
  for (auto found = named.begin(); const auto& move : op.moves) {
    auto& sender = wallet_of(move.from, wallets);
    auto& receiver = wallet_of(move.to, wallets);
    for (const auto& [asset, units] : move.assets) receiver.receive(asset, sender.hand_over(asset, units));
    for (const auto& each : found++->items) {
      sender.step(each, item_place::passed_on, -1);
      receiver.receive(each);
    }
  }
  for (const auto& wallet : wallets) keep_first(barred, wallet.check_caps());
  if (barred) return naming_account(*barred);
  effects made;
  for (auto& wallet : wallets) wallet.close(made);
  return made;
}

}  // namespace bursar::economy
