#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <bursar/error.hpp>

namespace bursar::cli {

/// A quoted cell, which neither a spreadsheet nor a terminal takes for anything but text.
std::string csv_text(std::string_view);

/// Of cells that are numbers or `csv_text`.
std::string csv_line(std::span<const std::string> cells);

struct csv_row {
  /// Where it starts, from 1.
  std::size_t line = 0;
  /// Without the spaces around them, and without the empty ones at the end.
  std::vector<std::string> cells{};
};

/// The text ends inside quotes, or a stray one has joined several cells.
class open_quote : public error {
 public:
  open_quote(const std::string& message, std::size_t first_line) : error(message), line(first_line) {}

  /// Where its row starts.
  std::size_t line;
};

/// Calls `visit` with each row that isn't empty, until it returns false. Throws `open_quote`, and `error` for
/// a row past 1 MiB.
void read_csv(std::string_view text, char separator, const std::function<bool(const csv_row&)>& visit);

/// Calls `visit` with each row that may be the header, below any title, as each usual separator in turn would
/// split it.
void for_each_possible_header(std::string_view text,
                              const std::function<void(char separator, const csv_row&)>& visit);

inline constexpr std::size_t max_sheet_bytes = std::size_t{64} << 20U;

struct csv_header {
  char separator = ',';
  csv_row row;
};

using heading_test = std::function<bool(const std::string&)>;

/// The first row that has the column of ids and another known one. Failing that, one that has the first.
std::optional<csv_header> find_header(std::string_view text, const heading_test& is_for_ids,
                                      const heading_test& is_known);

/// The header itself, or that of another sheet which was pasted below.
bool repeats_header(const csv_row&, const csv_row& header);

// What to say of each.
std::string no_header(std::string_view heading_of_ids);
std::string under_no_heading(const std::string& cell);

}  // namespace bursar::cli
