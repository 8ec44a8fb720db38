#include "cli/cells.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "codec/number.hpp"
#include "economy/request/limits.hpp"

namespace bursar::cli {
namespace {

bool is_made_of(std::string_view text, std::string_view characters) {
  return !text.empty() && text.find_first_not_of(characters) == std::string_view::npos;
}

bool is_digits(std::string_view text) {
  return is_made_of(text, "0123456789");
}

/// As a spreadsheet writes it: with a sign or a point, unlike an id in hex such as 12e45.
bool has_exponent(std::string_view text) {
  const auto letter = text.find_first_of("eE");
  return letter != std::string_view::npos && is_made_of(text.substr(0, letter), "0123456789.,") &&
         is_made_of(text.substr(letter + 1), "0123456789+") && is_digits(text.substr(text.size() - 1)) &&
         text.find_first_of("+.,") != std::string_view::npos;
}

/// Of digits in groups of three, or in the Indian way. Empty if they aren't.
std::string ungrouped(const std::string& text) {
  const auto mark = text.find_first_of(" .,");
  if (mark == std::string::npos) return is_digits(text) ? text : "";
  const std::vector<std::string> groups = absl::StrSplit(text, text[mark]);
  const auto is_inner = [](const std::string& group) { return group.size() == 2 || group.size() == 3; };
  const bool is_regular = groups.front().size() <= 3 && groups.back().size() == 3 &&
                          std::ranges::all_of(groups, is_digits) &&
                          std::all_of(groups.begin() + 1, groups.end(), is_inner);
  return is_regular ? fmt::format("{}", fmt::join(groups, "")) : "";
}

}  // namespace

std::variant<amount, std::string> amount_in_cell(const std::string& cell) {
  if (cell.empty()) return 0;
  if (cell.starts_with('-') && cell.size() > 1) return "is negative";
  if (has_exponent(cell)) return "may have been rounded: format the column as a number with no decimals";
  auto text = absl::StrReplaceAll(cell.substr(cell.starts_with('+') ? 1 : 0),
                                  {{"\u00a0", " "}, {"\u202f", " "}, {"'", " "}, {"\u2019", " "}});
  if (const auto point = text.find_last_of(".,"); point != std::string::npos) {
    const auto decimals = text.substr(point + 1);
    const bool is_alone = text.find_first_of(" .,") == point;
    if (is_alone && point <= 3 && !text.starts_with('0') && decimals.size() == 3 && is_digits(decimals))
      return "is thousands in some countries, and a decimal in others: write it with no separator";
    if (text.find(text[point]) == point && is_made_of(decimals, "0")) text.resize(point);
  }
  const auto digits = ungrouped(text);
  if (digits.empty()) return "isn't a whole number";
  if (digits.size() > 1 && digits.starts_with('0'))
    return "starts with a zero: has a separator split a number such as 1,000?";
  const auto number = codec::parse_decimal(digits);
  if (number.kind != codec::decimal::form::whole || number.value > max_amount)
    return fmt::format("is too large: the most is {}", max_amount);
  return number.value;
}

std::string folded(std::string_view heading) {
  auto text = absl::AsciiStrToLower(std::string{heading});
  std::ranges::replace(text, ' ', '_');
  return text;
}

bool is_account_heading(const std::string& cell) {
  return absl::EqualsIgnoreCase(cell, "account");
}

economy::fault id_cell_fault(const std::string& cell) {
  if (has_exponent(cell))
    return "has been rounded by a spreadsheet: import the ids again, into a column formatted as text";
  if (auto fault = economy::id_fault(cell, economy::max_id_bytes))
    return *fault + (economy::data_fault(cell) ? ": save the sheet as CSV in UTF-8" : "");
  return std::nullopt;
}

bool is_label_of_totals(const std::string& cell) {
  constexpr std::array labels{"total", "totals", "total:", "sum",  "subtotal", "grand_total",
                              "summe", "gesamt", "合計",   "合计", "합계"};
  return std::ranges::count(labels, folded(cell)) != 0;
}

bool is_formula_error(const std::string& cell) {
  const bool is_a_code =
      cell.starts_with('#') && cell.find(' ') == std::string::npos && absl::AsciiStrToUpper(cell) == cell;
  return (is_a_code && (cell.ends_with('!') || cell.ends_with('?'))) || cell == "#N/A" || cell == "#NV" ||
         cell.starts_with("Err:5");
}

const char* account_cell_suspicion(const std::string& cell) {
  if (is_label_of_totals(cell)) return "looks like a row of totals: delete it";
  if (cell.find_first_of(",;\t|") != std::string::npos && !is_made_of(cell, "0123456789,"))
    return "looks like a row with another separator than the header's";
  const bool is_formatted = is_made_of(cell, "0123456789.,/ ") && !is_digits(cell);
  const bool is_formula =
      cell.starts_with('=') || cell.starts_with('\'') || is_formula_error(cell) || is_made_of(cell, "#");
  if (is_formatted || is_formula)
    return "looks like an id that a spreadsheet has changed: save the column as text";
  return nullptr;
}

long_number long_number_in(std::string_view cell) {
  constexpr std::size_t digits_kept = 15;
  if (cell.size() <= digits_kept || !is_digits(cell)) return long_number::none;
  return is_made_of(cell.substr(digits_kept), "0") ? long_number::maybe_rounded : long_number::intact;
}

}  // namespace bursar::cli
