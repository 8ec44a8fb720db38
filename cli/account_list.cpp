#include "cli/account_list.hpp"

#include <filesystem>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "cli/cells.hpp"
#include "cli/csv.hpp"
#include "cli/posix.hpp"
#include "codec/json.hpp"

namespace bursar::cli {
namespace {

constexpr std::size_t max_list_bytes = std::size_t{16} << 20U;

[[noreturn]] void reject_listed(const std::string& path, std::size_t line, std::string_view fault) {
  throw error{fmt::format("{}:{}: {}", path, line, fault)};
}

account_list listed_as_json(const std::string& text, const std::string& path) {
  account_list found;
  for (std::size_t line = 0; const auto each : absl::StrSplit(text, '\n')) {
    ++line;
    if (absl::StripAsciiWhitespace(each).empty()) continue;
    // It has just the fields of such a request.
    auto parsed =
        codec::parse_request({each.data(), each.size()}, std::array{codec::outer_field{"op", "balance"}});
    if (const auto* invalid = std::get_if<result>(&parsed)) reject_listed(path, line, invalid->message);
    auto& asked = std::get<request>(parsed);
    if (const auto fault = economy::form_fault(asked)) reject_listed(path, line, *fault);
    found.insert(std::move(asked.account));
  }
  return found;
}

struct account_column {
  char separator = ',';
  std::size_t line = 0;
  std::size_t place = 0;
};

std::optional<account_column> find_account_column(std::string_view text) {
  std::optional<account_column> found;
  for_each_possible_header(text, [&](char separator, const csv_row& row) {
    const auto heading = std::ranges::find_if(row.cells, is_account_heading);
    if (heading != row.cells.end() && !found)
      found = {separator, row.line, static_cast<std::size_t>(heading - row.cells.begin())};
  });
  return found;
}

account_list listed_as_csv(std::string_view text, const std::string& path) {
  const auto header = find_account_column(text);
  const auto column = header.value_or(account_column{});
  account_list found;
  read_csv(text, column.separator, [&](const csv_row& row) {
    if (row.line <= column.line) return true;
    if (!header && (row.cells.size() > 1 || row.cells.front().find_first_of(";\t") != std::string::npos))
      reject_listed(path, row.line, "it has several cells, so a header must name one column `account`");
    const auto id = column.place < row.cells.size() ? row.cells[column.place] : "";
    if (id.empty()) reject_listed(path, row.line, "this row has no account");
    if (const auto fault = id_cell_fault(id))
      reject_listed(path, row.line, fmt::format("account {} {}", economy::in_quotes(id), *fault));
    found.insert(id);
    return true;
  });
  return found;
}

}  // namespace

account_list read_account_list(const std::string& path) {
  const std::string text{codec::without_bom(read_file(path, max_list_bytes))};
  return absl::StartsWith(absl::StripLeadingAsciiWhitespace(text), "{") ? listed_as_json(text, path)
                                                                        : listed_as_csv(text, path);
}

void add_to_account_list(const std::string& path, const account_list& accounts) {
  const auto text = std::filesystem::exists(path) ? read_file(path, max_list_bytes) : "";
  const auto known = listed_as_json(text, path);
  std::string lines = text.empty() || text.ends_with('\n') ? "" : "\n";
  for (const auto& id : accounts) {
    if (!known.contains(id))
      lines += codec::escape_controls(R"({"account":)" + codec::json_string(id) + "}") + '\n';
  }
  if (text.size() + lines.size() > max_list_bytes)
    throw error{path + " would pass 16 MiB: keep it, and start another"};
  append_durably(path, lines);
}

}  // namespace bursar::cli
