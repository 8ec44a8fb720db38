#include "cli/csv.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <csv.h>
#include <fmt/format.h>

#include "economy/request/form.hpp"
#include "metrics/printable.hpp"

namespace bursar::cli {
namespace {

bool is_formula(const std::string& cell) {
  // Japanese spreadsheets also obey the full-width signs.
  constexpr std::array signs{"=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20"};
  const auto start = std::min(cell.find_first_not_of(" \""), cell.size());
  return std::ranges::any_of(signs, [&](const char* sign) { return cell.substr(start).starts_with(sign); });
}

std::string_view without_outer_spaces(std::string_view cell) {
  constexpr auto spaces =
      std::to_array<std::string_view>({" ", "\t", "\r", "\n", "\u00a0", "\u3000", "\ufeff"});
  for (auto size = std::string_view::npos; std::exchange(size, cell.size()) != cell.size();) {
    for (const auto space : spaces) {
      if (cell.starts_with(space)) cell.remove_prefix(space.size());
      if (cell.ends_with(space)) cell.remove_suffix(space.size());
    }
  }
  return cell;
}

class row_parser {
 public:
  explicit row_parser(char separator) {
    csv_init(&parser_, CSV_REPALL_NL);
    csv_set_delim(&parser_, static_cast<unsigned char>(separator));
    // By default it skips tabs, even if they are the separator.
    csv_set_space_func(&parser_, [](unsigned char byte) { return byte == ' ' ? 1 : 0; });
  }
  row_parser(const row_parser&) = delete;
  row_parser& operator=(const row_parser&) = delete;
  ~row_parser() { csv_free(&parser_); }

  /// The cells of the row, if this line ends it. An empty one ends the input.
  std::optional<std::vector<std::string>> take(std::string_view line) {
    if (line.empty()) {
      // Only now, since spreadsheets take a stray quote inside a cell.
      csv_set_opts(&parser_, CSV_REPALL_NL | CSV_STRICT | CSV_STRICT_FINI);
      is_quote_open_ = csv_fini(&parser_, on_cell, on_row, this) != 0;
    } else if (csv_parse(&parser_, line.data(), line.size(), on_cell, on_row, this) != line.size()) {
      throw error{csv_strerror(csv_error(&parser_))};
    }
    if (!std::exchange(has_row_, false)) return std::nullopt;
    while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
    return std::exchange(cells_, {});
  }

  bool is_strict(std::string_view row) {
    csv_set_opts(&parser_, CSV_STRICT);
    return csv_parse(&parser_, row.data(), row.size(), nullptr, nullptr, nullptr) == row.size();
  }

  /// At the input's end.
  [[nodiscard]] bool is_quote_open() const { return is_quote_open_; }

 private:
  static void on_cell(void* bytes, std::size_t size, void* self) {
    static_cast<row_parser*>(self)->cells_.emplace_back(
        without_outer_spaces({static_cast<char*>(bytes), size}));
  }
  static void on_row(int /*ending*/, void* self) { static_cast<row_parser*>(self)->has_row_ = true; }

  csv_parser parser_{};
  bool is_quote_open_ = false;
  std::vector<std::string> cells_;
  bool has_row_ = false;
};

/// Outside strict mode, a cell such as `"VIP" only` stays open, and swallows all up to some later quote.
bool has_swallowed_cells(const std::vector<std::string>& cells, std::string_view row, char separator) {
  const auto may_be_several = [&](const std::string& cell) {
    const auto has = [&](char sign) { return cell.find(sign) != std::string::npos; };
    return has('\r') || has('\n') || (has('"') && has(separator));
  };
  return std::ranges::any_of(cells, may_be_several) && !row_parser{separator}.is_strict(row);
}

}  // namespace

void read_csv(std::string_view text, char separator, const std::function<bool(const csv_row&)>& visit) {
  constexpr std::size_t max_row_bytes = std::size_t{1} << 20U;
  row_parser parser{separator};
  std::size_t first_line = 1;
  std::size_t row_bytes = 0;
  // A line at a time, since the library doesn't count them.
  for (std::size_t number = 1;; ++number) {
    const auto end = std::min(text.find_first_of("\r\n"), text.size());
    const auto line = text.substr(0, end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
    text.remove_prefix(line.size());
    row_bytes += line.size();
    if (row_bytes > max_row_bytes)
      throw error{fmt::format("the row at line {} is longer than 1 MiB: is a quote left open?", first_line)};
    if (auto cells = parser.take(line)) {
      if (has_swallowed_cells(*cells, {text.data() - row_bytes, row_bytes}, separator))
        throw open_quote{
            fmt::format("the row at line {} has a quote that runs into the next cells: put the whole "
                        "cell in quotes, and double those inside it",
                        first_line),
            first_line};
      if (!cells->empty() && !visit({first_line, std::move(*cells)})) return;
      first_line = number + 1;
      row_bytes = 0;
    }
    if (parser.is_quote_open())
      throw open_quote{
          fmt::format("the row at line {} leaves a quote open: is the file cut short?", first_line),
          first_line};
    if (line.empty()) return;
  }
}

void for_each_possible_header(std::string_view text,
                              const std::function<void(char separator, const csv_row&)>& visit) {
  constexpr std::size_t max_title_rows = 100;
  for (const char separator : {',', ';', '\t', '|'}) {
    std::size_t seen = 0;
    try {
      read_csv(text.substr(0, std::size_t{1} << 19U), separator, [&](const csv_row& row) {
        visit(separator, row);
        return ++seen <= max_title_rows;
      });
    } catch (const open_quote&) {
      // By a wrong separator a quote may never close. That is also why only the start is read.
    }
  }
}

std::optional<csv_header> find_header(std::string_view text, const heading_test& is_for_ids,
                                      const heading_test& is_known) {
  std::optional<csv_header> best;
  const auto rank = [&](const csv_row& row) {
    return std::tuple{!std::ranges::any_of(row.cells, is_known), row.cells.size() == 1, row.line};
  };
  for_each_possible_header(text, [&](char separator, const csv_row& row) {
    if (std::ranges::any_of(row.cells, is_for_ids) && (!best || rank(row) < rank(best->row)))
      best = {separator, row};
  });
  return best;
}

bool repeats_header(const csv_row& row, const csv_row& header) {
  return std::ranges::equal(row.cells, header.cells, [](const std::string& a, const std::string& b) {
    return absl::EqualsIgnoreCase(a, b);
  });
}

std::string no_header(std::string_view heading_of_ids) {
  return fmt::format(
      "no header with an `{}` column is at or near line 1. Give the column of ids that heading, and "
      "save the sheet as CSV in UTF-8, not as a workbook or as Unicode text",
      heading_of_ids);
}

std::string under_no_heading(const std::string& cell) {
  return fmt::format("{} is in a column with no heading: has a separator split a number such as 1,000?",
                     economy::in_quotes(cell));
}

std::string csv_text(std::string_view text) {
  // Where the separator is a semicolon, a spreadsheet begins a cell after each, in spite of the quotes.
  std::vector<std::string> parts = absl::StrSplit(metrics::printable(text), ';');
  for (auto& part : parts) {
    if (is_formula(part)) part.insert(part.begin(), '\'');
  }
  const auto safe = fmt::format("{}", fmt::join(parts, ";"));
  std::string cell(2 * safe.size() + 2, '\0');
  cell.resize(csv_write(cell.data(), cell.size(), safe.data(), safe.size()));
  return cell;
}

std::string csv_line(std::span<const std::string> cells) {
  return fmt::format("{}\r\n", fmt::join(cells, ","));
}

}  // namespace bursar::cli
