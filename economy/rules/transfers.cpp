#include <fmt/format.h>

#include "economy/rules/posting.hpp"
#include "economy/rules/rules.hpp"

namespace bursar::economy {
namespace {

std::optional<refusal> check_tradable(const transfer& op, const situation& s) {
  if (s.request.force) return std::nullopt;
  for (const auto& move : op.moves) {
    for (const auto& [asset, units] : move.assets) {
      if (s.catalog.assets.at(asset).tradable) continue;
      return refusal{error_code::not_tradable,
                     fmt::format("{} can't be traded", asset),
                     {.account = move.from, .asset = asset}};
    }
  }
  return std::nullopt;
}

/// The sum of the moves whose `end`, sender or receiver, is `account`.
amounts total(const transfer& op, std::string transfer::move::*end, const std::string& account) {
  amounts sum;
  for (const auto& move : op.moves) {
    if (move.*end != account) continue;
    for (const auto& [asset, units] : move.assets) sum[asset] += units;
  }
  return sum;
}

/// With several accounts, a message must say whose wallet it speaks of.
refusal naming_account(refusal refused) {
  refused.message = fmt::format("{} {}", refused.details.account, refused.message);
  return refused;
}

}  // namespace

outcome rule(const transfer& op, const situation& s) {
  for (const auto& move : op.moves) {
    if (auto invalid = check_declared(move.assets, s)) return *invalid;
  }
  std::vector<posting> wallets;
  for (const auto& id : accounts_of(s.request)) wallets.emplace_back(s.books.account(id), s);
  for (const auto& wallet : wallets) {
    if (auto refused = check_not_frozen(wallet.account(), s)) return *refused;
  }
  if (auto refused = check_version(s)) return *refused;
  if (auto refused = check_tradable(op, s)) return *refused;

  for (auto& wallet : wallets) {
    const auto& id = wallet.account().id();
    if (auto refused = wallet.pay(total(op, &transfer::move::from, id))) return naming_account(*refused);
    for (const auto& [asset, units] : total(op, &transfer::move::to, id)) wallet.give(asset, units);
  }
  effects made;
  for (auto& wallet : wallets) {
    if (auto refused = wallet.check_caps()) return naming_account(*refused);
    const auto& id = wallet.account().id();
    (id == s.request.account ? made.lines : made.others.emplace_back(side{id}).lines) = wallet.take_lines();
  }
  return made;
}

}  // namespace bursar::economy
