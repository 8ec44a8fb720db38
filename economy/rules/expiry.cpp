#include "economy/rules/expiry.hpp"

#include "economy/rules/posting.hpp"
#include "economy/rules/time.hpp"

namespace bursar::economy {
namespace {

std::map<std::string, const marks::expiries*> lot_marks(const account_view& account, const situation& s) {
  if (!s.catalog.index.has_lots) return {};
  return account.all_marks<marks::expiries>();
}

}  // namespace

void expire_lapsed(const std::string& account, const situation& s) {
  const auto& holder = s.books.account(account);
  std::set<std::string> due;
  for (auto& asset : holder.held_among(s.catalog.index.expiring)) {
    if (s.catalog.terms_of(asset).has_expired(s.now)) due.insert(std::move(asset));
  }
  for (const auto& [asset, kept] : lot_marks(holder, s)) {
    if (!kept->lots.empty() && kept->lots.front().at <= s.now) due.insert(asset);
  }
  if (due.empty()) return;
  record_by_time({.account = account, .op = expire{}}, s, [&](const situation& passing) {
    effects made;
    posting wallet{passing};
    for (const auto& asset : due) wallet.drop_lapsed(asset);
    wallet.close(made);
    return made;
  });
}

std::map<std::string, std::vector<expiry>> expiries_in(const account_view& account, const situation& s) {
  std::map<std::string, lot_list> lots;
  for (const auto& [asset, kept] : lot_marks(account, s)) lots[asset] = kept->lots;
  for (const auto& asset : account.held_among(s.catalog.index.expiring)) {
    const auto end = s.catalog.terms_of(asset).expires.value();
    auto earlier = take_lapsed(lots[asset], end);
    if (const auto rest = account.held(asset) - units_in(earlier); rest > 0) earlier.push_back({rest, end});
    lots[asset] = std::move(earlier);
  }
  std::map<std::string, std::vector<expiry>> listed;
  for (auto& [asset, list] : lots) listed[asset] = expiries_of(std::move(list));
  return listed;
}

amount count_lapsed(const std::string& asset, amount units, lot_list& lots, const situation& s) {
  if (!s.catalog.terms_of(asset).has_expired(s.now))
    return std::min(units_in(take_lapsed(lots, s.now)), units);
  lots.clear();
  return units;
}

}  // namespace bursar::economy
