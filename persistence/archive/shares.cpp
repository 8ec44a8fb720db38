#include "persistence/archive/shares.hpp"

#include "codec/totals.hpp"
#include "persistence/randomness.hpp"

namespace bursar::persistence {
namespace {

using economy::sales_checkpoint;

constexpr const char* totals_kind = "totals:";
constexpr const char* past_totals_kind = "totals;";
constexpr std::size_t totals_in_an_archived_row = 128;
constexpr std::size_t archived_totals_page_rows = 64;

void add_hours_in(const archive_row& row, economy::total_map& hours) try {
  for (const auto& [key, sum] : codec::decode_hours(codec::unsealed(row.value))) hours[key] += sum;
} catch (const codec::decode_error& cause) {
  throw archive_damage{row.name, cause};
}

}  // namespace

stock_counts read_archived_sales(store& db) {
  stock_counts sold;
  for_each_archived(db, sales_checkpoint::kind, [&](const std::string& offer, const auto& stored) {
    sold[offer] = decode_archived<sales_checkpoint>(offer, stored).units;
  });
  return sold;
}

void add_archived_sales(store& db, const stock_counts& more, change_set& changes) {
  std::vector<std::string> offers;
  for (const auto& [offer, units] : more) offers.push_back(offer);
  auto sold = more;
  for (const auto& [offer, stored] : read_archived(db, sales_checkpoint::kind, offers))
    sold[offer] += decode_archived<sales_checkpoint>(offer, stored).units;
  for (const auto& [offer, units] : sold) put_archived(changes, offer, sales_checkpoint{units});
}

std::vector<archive_row> to_archived_totals(economy::total_map hours) {
  std::map<economy::day_number, economy::total_map> days;
  while (!hours.empty()) {
    auto& day = days[hours.begin()->first.day];
    day.insert(day.end(), hours.extract(hours.begin()));
  }
  std::vector<archive_row> rows;
  for (const auto& [day, totals] : days) {
    for (auto& run : codec::encode_hours(totals, totals_in_an_archived_row))
      rows.push_back({totals_kind + economy::format_day(day), random_id<std::int64_t>(system_random),
                      codec::sealed(std::move(run))});
  }
  return rows;
}

bool is_archived_total(const archive_row& row) {
  return row.name.starts_with(totals_kind);
}

void merge_archived_totals(store& db, const std::string& name) {
  economy::total_map hours;
  change_set merged;
  for (archive_row after{name, -1};;) {
    const auto page = db.read(query::scan<archive_row>{after, archived_totals_page_rows, name + '\0'});
    for (const auto& row : page) {
      add_hours_in(row, hours);
      merged.erase(after = {name, row.part});
    }
    if (page.size() < archived_totals_page_rows) break;
  }
  auto rows = to_archived_totals(std::move(hours));
  if (rows.size() == merged.of<archive_row>().deleted.size()) return;
  merged.edit<archive_row>().put = std::move(rows);
  db.write(merged);
}

std::optional<economy::total_map> archived_totals_scan::next(store& db) {
  if (after_.name.empty()) after_.name = totals_kind;
  const auto page = db.read(query::scan<archive_row>{after_, archived_totals_page_rows, past_totals_kind});
  if (page.empty()) return std::nullopt;
  after_ = {page.back().name, page.back().part};
  economy::total_map hours;
  for (const auto& row : page) add_hours_in(row, hours);
  return economy::with_wider_totals(std::move(hours));
}

}  // namespace bursar::persistence
