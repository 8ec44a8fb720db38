#include <fmt/format.h>

#include "books/reports/paid.hpp"
#include "books/reports/refunds.hpp"
#include "books/reports/supply.hpp"
#include "cli/archive_option.hpp"
#include "cli/commands/commands.hpp"
#include "cli/report_printer.hpp"
#include "cli/scan.hpp"
#include "codec/time.hpp"
#include "codec/totals.hpp"
#include "persistence/totals/recount.hpp"

namespace bursar::cli {
namespace {

using codec::json_string;
using codec::to_decimal;

struct report_options {
  database_options database;
  std::optional<std::string> from;
  std::optional<std::string> to;
  report_form form;
  archive_option archive;
};

struct holders_options {
  database_options database;
  std::string asset;
  std::size_t limit = 20;
  report_form form;
  archive_option archive;
};

/// A new one goes last, since a program may read the CSV by position.
constexpr std::array paid_totals{"opening", "bought", "spent", "refunded", "closing", "moved"};

persistence::report_period period_of(const report_options& given) {
  persistence::report_period period;
  if (given.from) period.from = time_option("--from", *given.from);
  if (given.to) period.to = time_option("--to", *given.to);
  if (period.from > period.to) throw settings_error{"--from is later than --to"};
  return period;
}

books::day_range days_of(const report_options& given) {
  const auto day_option = [](const char* name, const std::string& text) {
    if (const auto day = economy::parse_day(text)) return *day;
    throw settings_error{fmt::format("{} must be a day that exists, such as 2026-12-24", name)};
  };
  books::day_range days;
  if (given.from) days.first = day_option("--from", *given.from);
  if (given.to) days.last = day_option("--to", *given.to);
  if (days.first > days.last) throw settings_error{"--from is later than --to"};
  return days;
}

/// Such as "reward:match_win +900, purchase:sword -700", largest first.
std::string in_words(const std::map<std::string, economy::total_sums>& by_cause, std::size_t max_causes) {
  std::multimap<economy::wide_amount, std::string, std::greater<>> by_size;
  for (const auto& [cause, sums] : by_cause) {
    if (sums.made != 0) by_size.emplace(sums.made, cause + " +" + to_decimal(sums.made));
    if (sums.destroyed != 0) by_size.emplace(sums.destroyed, cause + " -" + to_decimal(sums.destroyed));
  }
  std::vector<std::string> words;
  for (auto& [size, text] : by_size) {
    if (words.size() < max_causes) words.push_back(std::move(text));
  }
  if (by_size.size() > max_causes) words.push_back(fmt::format("and {} more", by_size.size() - max_causes));
  return fmt::format("{}", fmt::join(words, ", "));
}

void add_line(report_printer& report, const books::supply_line& line, std::size_t max_causes) {
  std::vector cells{economy::format_day(line.day), line.asset,
                    to_decimal(line.sums.made),    to_decimal(line.sums.destroyed),
                    to_decimal(line.supply),       in_words(line.by_cause, max_causes)};
  std::vector<std::string> causes;
  causes.reserve(line.by_cause.size());
  for (const auto& [cause, sums] : line.by_cause) {
    causes.push_back(fmt::format(R"({}:{{"made":{},"destroyed":{}}})", json_string(cause),
                                 to_decimal(sums.made), to_decimal(sums.destroyed)));
  }
  auto json =
      fmt::format(R"({{"day":"{}","asset":{},"made":{},"destroyed":{},"supply":{},"by_cause":{{{}}}}})",
                  cells[0], json_string(line.asset), cells[2], cells[3], cells[4], fmt::join(causes, ","));
  report.add(std::move(json), std::move(cells));
}

void add_line(report_printer& report, const books::paid_line_id& id, const books::paid_line& line) {
  auto json = fmt::format(R"({{"asset":{},"currency":{},"store":{})", json_string(id.asset),
                          json_string(id.currency), json_string(id.store));
  std::vector cells{id.asset, id.currency, id.store};
  const std::array totals{line.opening, line.bought, line.spent, line.refunded, line.closing(), line.moved};
  for (std::size_t index = 0; index < totals.size(); ++index) {
    const auto units = to_decimal(totals.at(index).units);
    const auto money = to_decimal(totals.at(index).money);
    json += fmt::format(R"(,"{}":{{"units":{},"money":{}}})", paid_totals.at(index), units, money);
    cells.insert(cells.end(), {units, money});
  }
  report.add(json + '}', std::move(cells));
}

void add_line(report_printer& report, const books::refund_line& line) {
  const auto time = codec::format_time(line.time);
  auto json = fmt::format(R"({{"time":"{}","account":{},"transaction":{},"of":{},"source":{})", time,
                          json_string(line.account), json_string(line.transaction), json_string(line.of),
                          json_string(line.source));
  std::vector<std::string> cells{time, line.account, line.transaction, line.of, line.source, ""};
  if (line.quantity != 0) {
    cells.back() = std::to_string(line.quantity);
    json += R"(,"quantity":)" + cells.back();
  }
  if (const auto& paid = line.payment) {
    json += fmt::format(R"(,"payment":{{"currency":{},"amount":{},"store":{}}})", json_string(paid->currency),
                        paid->amount, json_string(paid->store));
    cells.insert(cells.end(), {paid->currency, std::to_string(paid->amount), paid->store});
  } else {
    cells.resize(cells.size() + 3);
  }
  for (const auto& [name, assets] :
       {std::pair{"changes", &line.changes}, std::pair{"shortfall", &line.shortfall},
        std::pair{"owed", &line.owed}}) {
    json += fmt::format(R"(,"{}":{})", name, codec::to_json(*assets));
    std::vector<std::string> words;
    for (const auto& [asset, units] : *assets) words.push_back(fmt::format("{} {}", asset, units));
    cells.push_back(fmt::format("{}", fmt::join(words, ", ")));
  }
  report.add(json + '}', std::move(cells));
}

int run_report_paid(const report_options& given) {
  const auto period = period_of(given);
  const auto folder = given.archive.open();
  const setup around{given.database};
  const administration database{around.patient_settings()};
  scan pass{database};
  const auto lines = books::report_paid(
      pass.db(), period, [&](std::int64_t rows) { pass.update(rows); }, folder.get());
  pass.pause();

  std::vector<report_printer::column> columns{{"asset"}, {"currency"}, {"store"}};
  for (const std::string name : paid_totals)
    columns.insert(columns.end(), {{name + "_units", true}, {name + "_money", true}});
  report_printer report{given.form, std::move(columns)};
  for (const auto& [id, line] : lines) {
    add_line(report, id, line);
    if (report.is_full()) report.flush();
  }
  report.finish("no paid asset was held in this period");
  return EXIT_SUCCESS;
}

int run_report_refunds(const report_options& given) {
  const auto folder = given.archive.open();
  books::refund_report refunds{period_of(given), folder.get()};
  const setup around{given.database};
  const administration database{around.patient_settings()};
  report_printer report{given.form,
                        {{"time"},
                         {"account"},
                         {"transaction"},
                         {"of"},
                         {"source"},
                         {"quantity", true},
                         {"currency"},
                         {"money", true},
                         {"store"},
                         {"changes"},
                         {"shortfall"},
                         {"owed"}}};
  scan pass{database};
  while (!refunds.is_done()) {
    for (const auto& line : refunds.next(pass.db())) add_line(report, line);
    if (report.is_full()) {
      pass.pause();
      report.flush();
    }
    pass.update(refunds.rows_passed());
  }
  pass.pause();
  report.finish("no refund was made in this period");
  return EXIT_SUCCESS;
}

int run_report_supply(const report_options& given) {
  constexpr std::size_t causes_in_a_table = 4;
  const auto days = days_of(given);
  const setup around{given.database};
  const administration database{around.patient_settings()};
  report_printer report{
      given.form, {{"day"}, {"asset"}, {"made", true}, {"destroyed", true}, {"supply", true}, {"by_cause"}}};
  const auto db = database.connect();
  const persistence::unit_of_work transaction{*db, persistence::isolation::patient_snapshot};
  persistence::require_counted_totals(*db);
  books::report_supply(persistence::totals_reader{*db}, days, [&](const books::supply_line& line) {
    add_line(report, line, given.form.csv ? line.by_cause.size() * 2 : causes_in_a_table);
    if (report.is_full()) report.flush();
  });
  report.finish("nothing was made or destroyed on these days");
  return EXIT_SUCCESS;
}

int run_report_holders(const holders_options& given) {
  const setup around{given.database};
  administration database{around.patient_settings()};
  const auto db = database.connect();
  const auto catalog = database.catalogs.refresh(*db);
  if (const auto* members = economy::find(catalog->terms.pools, given.asset))
    throw error{fmt::format("{} is a pool: name one of {}", economy::in_quotes(given.asset),
                            fmt::join(*members, ", "))};
  if (!catalog->terms.assets.contains(given.asset))
    throw error{fmt::format("the catalog has no asset {}", economy::in_quotes(given.asset))};
  const persistence::unit_of_work transaction{*db, persistence::isolation::patient_snapshot};
  report_printer report{given.form, {{"account"}, {"amount", true}, {"on_hold", true}}};
  for (const auto& [account, units, on_hold] : books::report_holders(*db, given.asset, given.limit)) {
    report.add(
        fmt::format(R"({{"account":{},"amount":{},"on_hold":{}}})", json_string(account), units, on_hold),
        {account, std::to_string(units), std::to_string(on_hold)});
    if (report.is_full()) report.flush();
  }
  report.finish("nobody has any");
  return EXIT_SUCCESS;
}

/// Each report takes --archive, so that a script needn't know which of them can do without.
void add_shared_options(CLI::App& to, auto& given) {
  auto* json = to.add_flag("--json", given.form.json, "Print one JSON object a line");
  to.add_flag("--csv", given.form.csv, "Print it for a spreadsheet")->excludes(json);
  given.archive.add_to(to);
}

}  // namespace

void add_reports(command_group program) {
  constexpr std::size_t max_holders = 100'000;
  auto reports =
      program.add_group("report", "Report the supply of assets, their holders, real money or refunds");
  auto [supply, days] =
      reports.add("supply", "What was made and destroyed each day, by cause", run_report_supply);
  supply.add_option("--from", days.from, "The first day, by the catalog's calendar")->type_name("DAY");
  supply.add_option("--to", days.to, "The last day")->type_name("DAY");
  add_shared_options(supply, days);
  auto [holders, asked] = reports.add("holders", "Who has the most of an asset", run_report_holders);
  holders.add_option("asset", asked.asset)->type_name("ASSET")->required();
  holders.add_option("--limit", asked.limit, "How many accounts (default 20)")
      ->type_name("N")
      ->check(CLI::Range(std::size_t{1}, max_holders));
  add_shared_options(holders, asked);
  for (auto [report, given] :
       {reports.add("paid", "What players bought, spent and have left, by store", run_report_paid),
        reports.add("refunds", "Each refund, and what it couldn't take back", run_report_refunds)}) {
    report.add_option("--from", given.from, "The period's first moment")->type_name("RFC3339");
    report.add_option("--to", given.to, "The first moment after it")->type_name("RFC3339");
    add_shared_options(report, given);
  }
}

}  // namespace bursar::cli
