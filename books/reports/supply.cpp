#include "books/reports/supply.hpp"

#include <fmt/format.h>

namespace bursar::books {
namespace {

holder to_holder(holder_row row) try {
  using economy::marks::on_hold;
  const auto held =
      row.on_hold.empty() ? on_hold{} : std::get<on_hold>(codec::decode_mark(on_hold::kind, row.on_hold));
  return {std::move(row.account), row.units, held.units};
} catch (const codec::decode_error& cause) {
  throw error{
      fmt::format("account {}: {}; run `bursar audit`", economy::in_quotes(row.account), cause.what())};
}

economy::wide_amount owned_by(const holder& each) {
  return economy::wide_amount{each.units} + each.on_hold;
}

}  // namespace

void report_supply(const totals_reader& totals, day_range days,
                   const std::function<void(const supply_line&)>& on_line) {
  using economy::total;
  using economy::total_key;
  std::map<std::string, economy::wide_amount> so_far;
  totals.visit_before(economy::book::supply, days.first, "", [&](const total_key& key, const total& sum) {
    so_far[key.asset] += sum.sums.made - sum.sums.destroyed;
  });
  supply_line line;
  const auto end_line = [&] {
    if (line.by_cause.empty()) return;
    line.supply = so_far[line.asset] += line.sums.made - line.sums.destroyed;
    on_line(line);
  };
  totals.visit({economy::book::supply, economy::time_span::day, days.first, days.last},
               [&](const total_key& key, const total& sum) {
                 if (key.day != line.day || key.asset != line.asset) {
                   end_line();
                   line = {key.day, key.asset};
                 }
                 line.sums += sum.sums;
                 line.by_cause.emplace_hint(line.by_cause.end(), key.cause, sum.sums);
               });
  end_line();
}

std::vector<holder> report_holders(store& db, const std::string& asset, std::size_t limit) {
  constexpr std::size_t page_accounts = 20'000;
  std::vector<holder> largest;
  for (query::holders page{asset, "", ""}; page.last;) {
    page.after = *page.last;
    page.last = db.read(query::skip_accounts{page.after, page_accounts});
    for (auto& row : db.read(page)) largest.push_back(to_holder(std::move(row)));
    std::erase_if(largest, [](const holder& each) { return owned_by(each) <= 0; });
    std::ranges::sort(largest, [](const holder& a, const holder& b) {
      return owned_by(a) != owned_by(b) ? owned_by(a) > owned_by(b) : a.account < b.account;
    });
    if (largest.size() < limit) continue;
    largest.resize(limit);
    // A later account loses a tie.
    page.least =
        static_cast<amount>(std::min<economy::wide_amount>(owned_by(largest.back()), max_amount)) + 1;
  }
  return largest;
}

}  // namespace bursar::books
