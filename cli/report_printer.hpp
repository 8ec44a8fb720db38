#pragma once

#include <string>
#include <vector>

#include "cli/tables.hpp"

namespace bursar::cli {

enum class report_format { table, json, csv };

/// Prints a report's lines as they come. A long table is laid out a page at a time, each with its heading.
class report_printer {
 public:
  struct column {
    std::string name;
    bool is_number = false;
  };

  report_printer(report_format, std::vector<column>);

  /// One line in both forms: an object, and a cell for each column.
  void add(std::string json, std::vector<std::string> cells);

  /// Whether a `flush` is due.
  [[nodiscard]] bool is_full() const { return lines_ >= page_lines; }
  void flush();

  /// An empty table is the sentence `if_empty`.
  void finish(std::string_view if_empty);

 private:
  static constexpr std::size_t page_lines = 1000;

  report_format format_;
  std::vector<column> columns_;
  std::string text_;
  table rows_;
  std::size_t lines_ = 0;
  bool is_empty_ = true;
};

}  // namespace bursar::cli
