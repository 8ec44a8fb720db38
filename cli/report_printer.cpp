#include "cli/report_printer.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include "cli/csv.hpp"
#include "cli/posix.hpp"
#include "codec/json.hpp"

namespace bursar::cli {

report_printer::report_printer(report_format format, std::vector<column> columns)
    : format_(format), columns_(std::move(columns)), rows_(1) {
  std::vector<std::string> names;
  for (const auto& each : columns_) {
    names.push_back(each.name);
    rows_.front().push_back(absl::StrReplaceAll(absl::AsciiStrToUpper(each.name), {{"_", " "}}));
  }
  if (format_ == report_format::csv) text_ = csv_line(names);
}

void report_printer::add(std::string json, std::vector<std::string> cells) {
  ++lines_;
  is_empty_ = false;
  if (format_ == report_format::json) {
    text_ += codec::escape_controls(std::move(json)) + '\n';
  } else if (format_ == report_format::table) {
    rows_.push_back(std::move(cells));
  } else {
    for (std::size_t index = 0; index < cells.size(); ++index) {
      if (!columns_.at(index).is_number) cells[index] = csv_text(cells[index]);
    }
    text_ += csv_line(cells);
  }
}

void report_printer::flush() {
  print(rows_.size() > 1 ? lay_out(rows_) : std::exchange(text_, {}));
  rows_.resize(1);
  lines_ = 0;
}

void report_printer::finish(std::string_view if_empty) {
  if (is_empty_ && format_ == report_format::table) text_ = std::string{if_empty} + '\n';
  flush();
}

}  // namespace bursar::cli
