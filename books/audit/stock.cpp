#include "books/audit/stock.hpp"

#include <fmt/format.h>

#include "books/audit/findings.hpp"
#include "books/audit/schema_1.hpp"
#include "persistence/archive/shares.hpp"
#include "persistence/catalogs.hpp"

namespace bursar::books {

void add_sales(const economy::entry& entry, stock_counts& sold) {
  const auto add = [&](const economy::sale_record& sale) {
    sold[sale.offer] = wrapping_sum(sold[sale.offer], sale.units);
  };
  entry.for_each<economy::sale_record>(add);
  if (const auto sale = entry.is_of_schema_1() ? old_sale(entry) : std::nullopt) add(*sale);
}

std::string wrong_stock::mismatch() const {
  return fmt::format("offer {}: its stock {}, but the ledger has {}", economy::in_quotes(offer),
                     stored ? fmt::format("counts {} sold", *stored) : "has no row", sold);
}

std::vector<wrong_stock> sales_count::check(store& db) const {
  const auto at_end = db.read(query::all_stock{});
  auto due = sold;
  for (const auto& [offer, units] : at_end) due.try_emplace(offer);
  const auto current = db.read(query::catalog{});
  if (const auto terms = current ? read_catalog_version(db, current->version) : std::nullopt) {
    for (const auto& [id, offer] : terms->offers) {
      if (offer.stock) due.try_emplace(terms->lineage.offers.of(id));
    }
  }
  std::vector<wrong_stock> wrong;
  for (const auto& [offer, units] : due) {
    const auto* at_least = is_partial ? nullptr : economy::find(at_start, offer);
    const auto* at_most = economy::find(at_end, offer);
    if (at_most != nullptr && units <= *at_most && (at_least == nullptr || units >= *at_least)) continue;
    wrong.push_back({offer, at_most != nullptr ? std::optional{*at_most} : std::nullopt, units});
  }
  return wrong;
}

sales_count count_all_sales(store& db) {
  sales_count counted{db.read(query::all_stock{}), read_archived_sales(db)};
  row_pager pager;
  for (codec::position after;;) {
    auto [rows, is_last] = pager.next_after(db, after);
    if (!is_last) after = {rows.back().account, rows.back().sequence};
    drop_archived(db, rows);
    for (const auto& row : rows) {
      if (const auto entry = intact_entry(row)) add_sales(*entry, counted.sold);
    }
    if (is_last) return counted;
  }
}

}  // namespace bursar::books
