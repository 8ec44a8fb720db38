#include "cli/csv.hpp"

#include <algorithm>
#include <array>

#include <absl/strings/str_split.h>
#include <csv.h>
#include <fmt/format.h>

#include "metrics/printable.hpp"

namespace bursar::cli {
namespace {

bool is_formula(const std::string& cell) {
  // Japanese spreadsheets also obey the full-width signs.
  constexpr std::array signs{"=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20"};
  const auto start = std::min(cell.find_first_not_of(" \""), cell.size());
  return std::ranges::any_of(signs, [&](const char* sign) { return cell.substr(start).starts_with(sign); });
}

}  // namespace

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
