#include <fmt/format.h>

#include "economy/rules/posting.hpp"
#include "economy/rules/rules.hpp"

namespace bursar::economy {
namespace {

std::optional<refusal> check_tradable(const transfer& op, const catalog& terms) {
  for (const auto& move : op.moves) {
    for (const auto& [asset, units] : move.assets) {
      if (terms.assets.at(asset).tradable) continue;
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
  if (auto refused = check_not_frozen(s)) return *refused;
  if (auto refused = check_version(s)) return *refused;
  if (auto refused = check_tradable(op, s.catalog)) return *refused;

  std::vector<posting> wallets;
  for (const auto& account : s.books.accounts()) {
    auto& wallet = wallets.emplace_back(account, s.catalog);
    if (auto refused = wallet.pay(total(op, &transfer::move::from, account.id())))
      return naming_account(*refused);
    for (const auto& [asset, units] : total(op, &transfer::move::to, account.id())) wallet.give(asset, units);
  }
  effects made;
  made.lines.resize(wallets.size());
  for (std::size_t party = 0; party < wallets.size(); ++party) {
    if (auto refused = wallets[party].finish(made.lines[party])) return naming_account(*refused);
  }
  return made;
}

}  // namespace bursar::economy
