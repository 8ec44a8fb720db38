#include "books/reports/paid.hpp"

#include "books/archive/reading.hpp"
#include "codec/json.hpp"
#include "persistence/catalogs.hpp"
#include "persistence/totals/recount.hpp"
#include "persistence/totals/stored.hpp"

namespace bursar::books {
namespace {

using economy::lot_flow;
using economy::total;
using economy::total_key;

/// Bounds the report's memory, against a caller that makes up a store for each payment.
constexpr std::size_t max_paid_lines = 100'000;

/// All that had happened to lots before some time.
class paid_so_far {
 public:
  explicit paid_so_far(const economy::catalog& terms) : terms_(terms) {}

  void add(const total_key& key, const economy::total_sums& sums) {
    if (key.book == economy::book::paid) {
      were_paid.insert(key.asset);
    } else if (key.book != economy::book::unpaid || !terms_.is_paid(key.asset)) {
      return;
    }
    auto& line = lines[{key.asset, key.currency, key.store}];
    if (lines.size() > max_paid_lines)
      throw error{"the payments name more than 100000 pairs of currency and store, which no report takes"};
    const auto is = [&](lot_flow flow) { return key.cause == economy::cause_of(flow); };
    auto& column = is(lot_flow::bought)     ? line.bought
                   : is(lot_flow::migrated) ? line.moved
                   : is(lot_flow::spent)    ? line.spent
                                            : line.refunded;
    const auto sign = is(lot_flow::bought) || is(lot_flow::migrated) ? 1 : -1;
    column.units += sign * (sums.made - sums.destroyed);
    column.money += sign * sums.money;
  }

  /// Reads the totals of the hours before a time, and returns the rest, which only the log can tell.
  report_period read(const totals_reader& totals, timestamp end) {
    if (paid_so_far whole{terms_}; whole.read_whole_hours(totals, end)) {
      lines = std::move(whole.lines);
      were_paid = std::move(whole.were_paid);
      return {end, end};
    }
    const timestamp hour = std::chrono::floor<std::chrono::hours>(end);
    read_whole_hours(totals, hour);
    return {hour, end};
  }

  std::map<paid_line_id, paid_line> lines;
  std::set<std::string> were_paid;

 private:
  /// False if an hour with such totals lies on both sides of the time.
  bool read_whole_hours(const totals_reader& totals, timestamp end) {
    using namespace economy;
    const auto utc_day = std::clamp<day_number>(
        std::chrono::floor<std::chrono::days>(end).time_since_epoch().count(), earliest_day, latest_day);
    bool is_whole = true;
    const auto read_book = [&](std::string_view book, const std::string& asset) {
      // In any calendar, the earlier days have ended by then, and the later ones haven't begun.
      const total_range near{book, time_span::hour, utc_day - 2, utc_day + 1, asset};
      totals.visit_before(book, near.first, asset,
                          [this](const total_key& key, const total& sum) { add(key, sum.sums); });
      totals.visit(near, [&](const total_key& key, const total& sum) {
        if (key.until <= end) add(key, sum.sums);
        is_whole = is_whole && (key.until <= end || key.from >= end);
      });
    };
    read_book(book::paid, "");
    for (const auto& [id, asset] : terms_.assets) {
      if (asset.paid) read_book(book::unpaid, id);
    }
    return is_whole;
  }

  const economy::catalog& terms_;
};

/// What has happened by a period's start and by its end.
struct paid_ends {
  const economy::catalog& terms;
  report_period period;
  paid_so_far start{terms};
  paid_so_far end{terms};

  /// What each still lacks.
  report_period unread_by_start{timestamp::min(), period.from};
  report_period unread_by_end{timestamp::min(), period.to};

  void read_totals(store& db) {
    if (last_recount(db).state != recount_state::finished) return;
    const totals_reader totals{db};
    unread_by_start = start.read(totals, period.from);
    unread_by_end = end.read(totals, period.to);
  }

  /// Together they cover what both lack.
  [[nodiscard]] std::vector<report_period> unread() const {
    std::vector periods{unread_by_start, unread_by_end};
    if (unread_by_start.from == unread_by_end.from) periods.erase(periods.begin());
    std::erase_if(periods, [](const report_period& each) { return each.from >= each.to; });
    return periods;
  }

  /// `within` is one of those.
  void add(const codec::row& row, report_period within) {
    if (!row.is_applied() || !within.contains(row.time)) return;
    economy::hourly_count counted;
    counted.add(decode_for_report(row), terms.calendar);
    for (const auto& [key, sum] : counted.take()) {
      if (unread_by_start.contains(row.time)) start.add(key, sum.sums);
      if (unread_by_end.contains(row.time)) end.add(key, sum.sums);
    }
  }

  void read_log(store& db, report_period within, const std::function<void(std::int64_t)>& on_progress) {
    std::set<std::string> texts;
    for (const auto& [id, asset] : terms.assets) {
      if (!asset.paid) continue;
      const auto in_lines = codec::json_string(id);
      texts.insert({id, in_lines.substr(1, in_lines.size() - 2)});
    }
    for (sifting rows{{within.from, within.to, {}, {texts.begin(), texts.end()}}}; !rows.is_done();) {
      auto page = rows.next_rows(db);
      drop_archived(db, page);
      for (const auto& row : page) add(row, within);
      if (on_progress) on_progress(rows.rows_passed());
    }
  }

  std::map<paid_line_id, paid_line> lines() && {
    const auto less = [](paid_total a, paid_total b) {
      return paid_total{a.units - b.units, a.money - b.money};
    };
    for (auto& [id, line] : end.lines) {
      const auto& before = start.lines[id];
      line = {before.closing(), less(line.bought, before.bought), less(line.spent, before.spent),
              less(line.refunded, before.refunded), less(line.moved, before.moved)};
    }
    // A period that ended before an asset was paid had no line for it then.
    std::erase_if(end.lines, [this](const auto& each) {
      const auto& asset = each.first.asset;
      return each.second == paid_line{} ||
             (!end.were_paid.contains(asset) && terms.terms_of(asset).paid_since >= period.to);
    });
    return std::move(end.lines);
  }
};

}  // namespace

std::map<paid_line_id, paid_line> report_paid(store& db, report_period period,
                                              const std::function<void(std::int64_t)>& on_progress,
                                              const archive_folder* folder) {
  // One for all, or it might see gems spent in one account and not bought in another.
  std::optional<unit_of_work> transaction{std::in_place, db, isolation::patient_snapshot};
  const auto catalog = catalog_cache{}.follow(db);
  if (!catalog->terms.index.has_paid_assets) return {};
  paid_ends ends{catalog->terms, period};
  ends.read_totals(db);
  std::vector<std::pair<report_period, economy::archive_file>> files;
  for (const auto within : ends.unread()) {
    for (auto& file : files_of_period(db, within)) files.emplace_back(within, std::move(file));
  }
  if (!files.empty()) require_archive(folder, "some of this report's transactions");
  for (const auto within : ends.unread()) ends.read_log(db, within, on_progress);
  transaction.reset();

  for (const auto& each : files) {
    for_each_archived_row(
        *folder, each.second, [](std::string_view /*line*/) { return true; },
        [&](const codec::row& row) { ends.add(row, each.first); });
  }
  return std::move(ends).lines();
}

}  // namespace bursar::books
