#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/ostream.h>

#include "books/reports/paid.hpp"
#include "books/reports/refunds.hpp"
#include "cli/commands/commands.hpp"
#include "cli/csv.hpp"
#include "cli/scan.hpp"
#include "cli/tables.hpp"
#include "codec/json.hpp"
#include "codec/time.hpp"

namespace bursar::cli {
namespace {

using codec::json_string;

struct report_options {
  database_options database;
  std::optional<std::string> from;
  std::optional<std::string> to;
  bool json = false;
  bool csv = false;
};

constexpr std::array paid_totals{"opening", "bought", "spent", "refunded", "closing"};

persistence::report_period period_of(const report_options& given) {
  persistence::report_period period;
  if (given.from) period.from = time_option("--from", *given.from);
  if (given.to) period.to = time_option("--to", *given.to);
  if (period.from > period.to) throw settings_error{"--from is later than --to"};
  return period;
}

/// Prints a report's lines as they come. A long table is laid out a page at a time, each with its heading.
class report_printer {
 public:
  struct column {
    std::string name;
    bool is_number = false;
  };

  report_printer(const report_options& given, std::vector<column> columns)
      : given_(given), columns_(std::move(columns)), rows_(1) {
    std::vector<std::string> names;
    for (const auto& each : columns_) {
      names.push_back(each.name);
      rows_.front().push_back(absl::StrReplaceAll(absl::AsciiStrToUpper(each.name), {{"_", " "}}));
    }
    if (given_.csv) text_ = csv_line(names);
  }

  /// One line in both forms: an object, and a cell for each column.
  void add(std::string json, std::vector<std::string> cells) {
    ++lines_;
    is_empty_ = false;
    if (given_.json) {
      text_ += codec::escape_controls(std::move(json)) + '\n';
    } else if (given_.csv) {
      for (std::size_t index = 0; index < cells.size(); ++index) {
        if (!columns_.at(index).is_number) cells[index] = csv_text(cells[index]);
      }
      text_ += csv_line(cells);
    } else {
      rows_.push_back(std::move(cells));
    }
  }

  /// Whether a `flush` is due.
  [[nodiscard]] bool is_full() const { return lines_ >= page_lines; }

  void flush() {
    print(rows_.size() > 1 ? lay_out(rows_) : std::exchange(text_, {}));
    rows_.resize(1);
    lines_ = 0;
  }

  /// An empty table is the sentence `if_empty`.
  void finish(std::string_view if_empty) {
    if (is_empty_ && !given_.json && !given_.csv) text_ = std::string{if_empty} + '\n';
    flush();
  }

 private:
  static constexpr std::size_t page_lines = 1000;

  const report_options& given_;
  std::vector<column> columns_;
  std::string text_;
  table rows_;
  std::size_t lines_ = 0;
  bool is_empty_ = true;
};

void add_line(report_printer& report, const books::paid_line_id& id, const books::paid_line& line) {
  auto json = fmt::format(R"({{"asset":{},"currency":{},"store":{})", json_string(id.asset),
                          json_string(id.currency), json_string(id.store));
  std::vector cells{id.asset, id.currency, id.store};
  const std::array totals{line.opening, line.bought, line.spent, line.refunded, line.closing()};
  for (std::size_t index = 0; index < totals.size(); ++index) {
    const auto units = fmt::to_string(fmt::streamed(totals.at(index).units));
    const auto money = fmt::to_string(fmt::streamed(totals.at(index).money));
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
  const setup around{given.database};
  const administration database{around.patient_settings()};
  scan pass{database};
  const auto lines = books::report_paid(pass.db(), period, [&](std::int64_t rows) { pass.update(rows); });
  pass.pause();

  std::vector<report_printer::column> columns{{"asset"}, {"currency"}, {"store"}};
  for (const std::string name : paid_totals)
    columns.insert(columns.end(), {{name + "_units", true}, {name + "_money", true}});
  report_printer report{given, std::move(columns)};
  for (const auto& [id, line] : lines) {
    add_line(report, id, line);
    if (report.is_full()) report.flush();
  }
  report.finish("no paid asset was held in this period");
  return EXIT_SUCCESS;
}

int run_report_refunds(const report_options& given) {
  books::refund_report refunds{period_of(given)};
  const setup around{given.database};
  const administration database{around.patient_settings()};
  report_printer report{given,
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
  while (!refunds.rows().is_done()) {
    for (const auto& line : refunds.next(pass.db())) add_line(report, line);
    if (report.is_full()) {
      pass.pause();
      report.flush();
    }
    pass.update(refunds.rows().rows_passed());
  }
  pass.pause();
  report.finish("no refund was made in this period");
  return EXIT_SUCCESS;
}

}  // namespace

void add_reports(command_group program) {
  auto reports = program.add_group("report", "Report a period's real money, or its refunds");
  for (auto [report, given] :
       {reports.add("paid", "What players bought, spent and have left, by store", run_report_paid),
        reports.add("refunds", "Each refund, and what it couldn't take back", run_report_refunds)}) {
    report.add_option("--from", given.from, "The period's first moment")->type_name("RFC3339");
    report.add_option("--to", given.to, "The first moment after it")->type_name("RFC3339");
    auto* json = report.add_flag("--json", given.json, "Print one JSON object a line");
    report.add_flag("--csv", given.csv, "Print it for a spreadsheet")->excludes(json);
  }
}

}  // namespace bursar::cli
