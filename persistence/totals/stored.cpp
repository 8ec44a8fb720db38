#include "persistence/totals/stored.hpp"

#include "codec/totals.hpp"
#include "persistence/outbox/rows.hpp"

namespace bursar::persistence {
namespace {

economy::total total_in(const total_row& row) try {
  return {row.sums, codec::decode_recipients(row.recipients)};
} catch (const codec::decode_error&) {
  return {row.sums};
}

}  // namespace

void add_to_totals(store& db, const economy::total_map& more) {
  std::vector<economy::total_key> keys;
  keys.reserve(more.size());
  for (const auto& [key, sum] : more) keys.push_back(key);
  economy::total_map stored;
  for (const auto& row : db.read(query::by_key<total_row>{keys})) stored[row.key] = total_in(row);
  change_set changes;
  for (const auto& [key, added] : more) {
    const auto& sum = stored[key] += added;
    sum.sums == economy::total_sums{} ? changes.erase(total_row{key})
                                      : changes.put(total_row{key, sum.sums, codec::encode(sum.largest)});
  }
  db.write(changes);
}

totals_reader::totals_reader(store& db) : db_(db) {
  constexpr std::size_t page_rows = 512;
  economy::total_map hours;
  for (std::int64_t after = 0;;) {
    const auto page = db.read(query::unsorted{after, page_rows});
    for (const auto& row : page) add_totals_of(row, hours);
    if (page.size() < page_rows) break;
    after = page.back().id;
  }
  unsorted_ = economy::with_wider_totals(std::move(hours));
}

std::optional<economy::total_key> totals_reader::visit_page(const total_range& range,
                                                            const std::optional<economy::total_key>& after,
                                                            const visitor& visit) const {
  constexpr std::size_t page_rows = 8192;
  auto unsorted = after ? unsorted_.upper_bound(*after)
                        : unsorted_.lower_bound({std::string{range.book}, range.span, range.first});
  const auto visit_unsorted_before = [&](const economy::total_key& end) {
    for (; unsorted != unsorted_.end() && unsorted->first < end; ++unsorted) {
      if (range.contains(unsorted->first)) visit(unsorted->first, unsorted->second);
    }
  };
  if (range.first > range.last) return std::nullopt;
  const auto rows = db_.read(query::total_page{range, after, page_rows});
  for (const auto& row : rows) {
    visit_unsorted_before(row.key);
    auto sum = total_in(row);
    if (unsorted != unsorted_.end() && unsorted->first == row.key) sum += (unsorted++)->second;
    if (sum.sums != economy::total_sums{}) visit(row.key, sum);
  }
  if (rows.size() == page_rows) return rows.back().key;
  visit_unsorted_before({std::string{range.book}, range.span, range.last + 1});
  return std::nullopt;
}

void totals_reader::visit(const total_range& range, const visitor& visit) const {
  for (auto next = visit_page(range, std::nullopt, visit); next;) next = visit_page(range, next, visit);
}

void totals_reader::visit_before(std::string_view book, economy::day_number day, const std::string& asset,
                                 const visitor& each) const {
  const auto stretch = economy::stretch_of(day);
  visit({book, economy::time_span::stretch, economy::earliest_day, stretch - 1, asset}, each);
  visit({book, economy::time_span::day, stretch, day - 1, asset}, each);
}

bool totals_scan::visit_page(const totals_reader& totals, const totals_reader::visitor& visit) {
  for (; part_ < economy::book::all.size() * spans_.size(); ++part_) {
    const total_range range{economy::book::all.at(part_ / spans_.size()), spans_[part_ % spans_.size()]};
    after_ = totals.visit_page(range, after_, visit);
    if (after_) return true;
  }
  return false;
}

}  // namespace bursar::persistence
