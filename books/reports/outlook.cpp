#include "books/reports/outlook.hpp"

#include <fmt/format.h>

namespace bursar::books {
namespace {

void require_few_totals(std::size_t count) {
  if (count > max_outlook_totals)
    throw error{
        fmt::format("this would read over {} totals: look at one asset in fewer days, or use `bursar report`",
                    max_outlook_totals)};
}

}  // namespace

std::map<std::string, asset_outlook> supply_outlook(const totals_reader& totals, day_range days,
                                                    const std::string& asset) {
  using namespace economy;
  std::map<std::string, asset_outlook> assets;
  std::map<std::string, daily_causes> causes;
  const auto add_to_opening = [&](const total_key& key, const total& sum) {
    assets[key.asset].opening += sum.sums.made - sum.sums.destroyed;
  };
  const total_range range{book::supply, time_span::day, days.first - usual_days, days.last, asset};
  totals.visit_before(range.book, range.first, asset, add_to_opening);
  // Their idle days are usual days too.
  for (const auto& [id, older] : assets) causes[id][range.first];
  std::size_t count = 0;
  totals.visit(range, [&](const total_key& key, const total& sum) {
    require_few_totals(++count);
    causes[key.asset][key.day][key.cause] = sum.sums;
    key.day < days.first ? add_to_opening(key, sum) : void(assets[key.asset].days.emplace_back(key, sum));
  });
  for (auto& [id, outlook] : assets) {
    for (auto& found : find_surges(causes[id], days.first)) {
      const auto its_total = std::ranges::partition_point(outlook.days, [&](const auto& each) {
        return std::tie(each.first.day, each.first.cause) < std::tie(found.day, found.cause);
      });
      auto largest = found.is_made ? its_total->second.largest : recipients{};
      outlook.surges.push_back({std::move(found), std::move(largest)});
    }
  }
  return assets;
}

std::vector<std::pair<economy::total_key, economy::total>> supply_by_hour(const totals_reader& totals,
                                                                          day_range days,
                                                                          const std::string& asset) {
  std::vector<std::pair<economy::total_key, economy::total>> hours;
  totals.visit({economy::book::supply, economy::time_span::hour, days.first, days.last, asset},
               [&](const economy::total_key& key, const economy::total& sum) {
                 hours.emplace_back(key, sum);
                 require_few_totals(hours.size());
               });
  return hours;
}

std::vector<ceiling_hit> ceiling_hits(const totals_reader& totals, day_range days, const std::string& asset,
                                      std::size_t count) {
  using namespace economy;
  std::map<std::pair<std::string, std::string>, ceiling_hit> by_account;
  const auto add = [&](const total_key& key, const total& sum) {
    auto& hit =
        by_account.try_emplace({key.cause, key.asset}, ceiling_hit{key.cause, key.asset}).first->second;
    if (hit.refusals == 0 || key.from > hit.from)
      std::tie(hit.from, hit.until) = std::tie(key.from, key.until);
    hit.refusals += sum.sums.entries;
    hit.units += sum.sums.made;
  };
  for (auto day = days.last; day >= days.first && by_account.size() < count; --day)
    totals.visit_page({book::ceilings, time_span::hour, day, day, asset}, std::nullopt, add);
  std::vector<ceiling_hit> hits;
  hits.reserve(by_account.size());
  for (auto& [id, hit] : by_account) hits.push_back(std::move(hit));
  std::ranges::stable_sort(hits, std::greater<>{}, [](const ceiling_hit& each) {
    return std::pair{each.from, each.refusals};
  });
  hits.resize(std::min(hits.size(), count));
  return hits;
}

std::map<std::pair<std::string, std::string>, store_money> money_by_store(const totals_reader& totals,
                                                                          day_range days) {
  using namespace economy;
  std::map<std::pair<std::string, std::string>, store_money> stores;
  const auto add = [&](const total_key& key, const total& sum) {
    if (key.currency.empty()) return;
    auto& line = stores[{key.store, key.currency}];
    require_few_totals(stores.size());
    if (key.book == book::payments) {
      line.payments += sum.sums.entries;
      line.paid += sum.sums.money;
      return;
    }
    line.unspent += sum.sums.money;
    if (key.day >= days.first && key.cause == cause_of(lot_flow::spent)) line.spent -= sum.sums.money;
    if (key.day >= days.first && key.cause == cause_of(lot_flow::refunded)) line.refunded -= sum.sums.money;
  };
  totals.visit_before(book::paid, days.first, "", add);
  for (const auto each : {book::paid, book::payments})
    totals.visit({each, time_span::day, days.first, days.last}, add);
  std::erase_if(stores, [](const auto& each) { return each.second == store_money{}; });
  return stores;
}

}  // namespace bursar::books
