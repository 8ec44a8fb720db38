#pragma once

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include "cli/csv.hpp"
#include "cli/posix.hpp"
#include "cli/tables.hpp"
#include "codec/json.hpp"

namespace bursar::cli {

/// With neither, it is a table for people.
struct report_form {
  bool json = false;
  bool csv = false;
};

/// Prints a report's lines as they come. A long table is laid out a page at a time, each with its heading.
class report_printer {
 public:
  struct column {
    std::string name;
    bool is_number = false;
  };

  report_printer(report_form given, std::vector<column> columns)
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

  report_form given_;
  std::vector<column> columns_;
  std::string text_;
  table rows_;
  std::size_t lines_ = 0;
  bool is_empty_ = true;
};

}  // namespace bursar::cli
