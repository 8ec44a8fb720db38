#include "persistence/store/row_pages.hpp"

#include <fmt/format.h>

namespace bursar::persistence {
namespace {

void make_all_whole(store& db, std::span<codec::row> rows) {
  std::vector<codec::row*> clipped;
  for (auto& row : rows) {
    if (row.bytes_clipped != 0) clipped.push_back(&row);
  }
  make_whole(db, clipped);
}

}  // namespace

void make_whole(store& db, std::span<codec::row* const> rows) {
  std::multimap<codec::position, codec::row*> clipped;
  std::vector<codec::position> places;
  for (auto* row : rows) {
    if (row->bytes_clipped == 0) continue;
    const codec::position place{row->account, row->sequence};
    if (!clipped.contains(place)) places.push_back(place);
    clipped.emplace(place, row);
  }
  if (places.empty()) return;
  for (const auto& whole : db.read(query::rows{places, false})) {
    while (const auto found = clipped.extract({whole.account, whole.sequence})) {
      for (const auto column : codec::row::long_columns) found.mapped()->*column = whole.*column;
      found.mapped()->bytes_clipped = 0;
    }
  }
  if (clipped.empty()) return;
  const auto& [account, sequence] = clipped.begin()->first;
  throw store_error{failure::other, fmt::format("row {} of account {} went while it was being read", sequence,
                                                economy::in_quotes(account))};
}

std::size_t rows_in_a_page(std::span<const codec::row> rows, std::size_t max_bytes) {
  std::size_t count = 0;
  for (std::size_t bytes = 0; count < rows.size() && bytes < max_bytes; ++count) bytes += rows[count].bytes();
  return count;
}

bool cut_to_a_page(store& db, std::vector<codec::row>& rows) {
  const auto found = rows.size();
  rows.resize(rows_in_a_page(rows));
  make_all_whole(db, rows);
  return rows.size() != found;
}

void for_each_whole(store& db, std::vector<codec::row> rows, const row_visitor& visit) {
  for (std::span rest{rows}; !rest.empty();) {
    const auto page = rest.first(rows_in_a_page(rest));
    make_all_whole(db, page);
    for (auto& row : page) visit(codec::row{std::move(row)});
    rest = rest.subspan(page.size());
  }
}

void for_each_row(store& db, std::span<const codec::position> places, const row_visitor& visit) {
  constexpr std::size_t max_rows = 2048;
  for (std::size_t first = 0; first < places.size(); first += max_rows)
    for_each_whole(db, db.read(query::rows{places.subspan(first, std::min(max_rows, places.size() - first))}),
                   visit);
}

row_pager::page row_pager::next(store& db, const std::function<std::vector<codec::row>(std::size_t)>& read) {
  page found{read(rows_)};
  const bool has_all = found.rows.size() < rows_;
  found.is_last = !cut_to_a_page(db, found.rows) && has_all;
  if (!found.is_last) rows_ = std::min(2 * found.rows.size(), max_rows_);
  return found;
}

row_pager::page row_pager::next_after(store& db, const codec::position& last, const account_bound& end) {
  return next(db, [&](std::size_t count) { return db.read(query::scan_rows{last, count, end}); });
}

}  // namespace bursar::persistence
