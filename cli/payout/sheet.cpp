#include "cli/payout/sheet.hpp"

#include <charconv>

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <bursar/error.hpp>

#include "cli/cells.hpp"
#include "cli/csv.hpp"
#include "codec/json.hpp"

namespace bursar::cli {
namespace {

constexpr std::size_t max_sheet_rows = 1'000'000;

/// The asset of that id or, if there is none, those that differ only in case, or in a space for an
/// underscore.
std::vector<std::string> assets_called(const std::string& heading, const economy::catalog& terms) {
  if (terms.assets.contains(heading)) return {heading};
  std::vector<std::string> found;
  const auto wanted = folded(heading);
  for (const auto& [id, asset] : terms.assets) {
    if (id.size() == wanted.size() && folded(id) == wanted) found.push_back(id);
  }
  return found;
}

csv_header find_payout_header(std::string_view text, const economy::catalog& terms) {
  const auto is_asset = [&](const std::string& cell) { return !assets_called(cell, terms).empty(); };
  if (auto found = find_header(text, is_account_heading, is_asset)) return std::move(*found);
  throw error{no_header("account")};
}

/// Hashes and compares places among the rows.
struct by_account {
  const std::vector<payout_row>* rows;
  std::size_t operator()(std::size_t place) const { return std::hash<std::string>{}((*rows)[place].account); }
  bool operator()(std::size_t one, std::size_t other) const {
    return (*rows)[one].account == (*rows)[other].account;
  }
};

class sheet_reader {
 public:
  sheet_reader(const csv_row& header, const economy::catalog& terms) : header_(header), terms_(terms) {
    for (const auto& heading : header.cells) add_column(heading);
    if (std::ranges::count_if(header.cells, is_account_heading) > 1)
      header_fault("there are two `account` columns");
    if (assets_.size() > economy::max_assets) header_fault("there are more than 64 assets");
    if (assets_.empty() && sheet_.faults.count() == 0) header_fault("the header names no asset");
  }

  [[nodiscard]] bool has_faults() const { return sheet_.faults.count() != 0; }

  void add(const csv_row& row) {
    if (repeats_header(row, header_)) return;
    codec::line_faults ignored;
    auto read = parse(row, row.line < header_.line ? ignored : sheet_.faults);
    if (!read) return;
    if (row.line < header_.line) {
      if (!read->cells.empty()) sheet_.above_header.push_back(std::move(*read));
      return;
    }
    sheet_.rows.push_back(std::move(*read));
    const auto [first, is_new] = places_.insert(sheet_.rows.size() - 1);
    if (places_.size() > max_sheet_rows) throw error{"it has more than 1,000,000 accounts: split it"};
    if (is_new) return;
    read = std::move(sheet_.rows.back());
    sheet_.rows.pop_back();
    if (const auto& earlier = sheet_.rows[*first]; earlier.cells == read->cells) {
      ++sheet_.repeats;
    } else {
      sheet_.faults.add(row.line, fmt::format("account {} has other amounts on line {}: make them one row",
                                              economy::in_quotes(read->account), earlier.line));
    }
  }

  payout_sheet finish() && {
    suspect_long_numbers();
    return std::move(sheet_);
  }

 private:
  void header_fault(std::string fault) { sheet_.faults.add(header_.line, std::move(fault)); }

  void add_column(const std::string& heading) {
    const auto column = columns_++;
    if (is_account_heading(heading)) account_column_ = column;
    if (heading.empty() || is_account_heading(heading)) return;
    const auto named = assets_called(heading, terms_);
    const auto fault = [&](std::string_view words) {
      header_fault(fmt::format("column {} {}", economy::in_quotes(heading), words));
    };
    if (terms_.pools.contains(heading))
      return fault(fmt::format("is a pool: name {}", fmt::join(terms_.pools.at(heading), " or ")));
    if (named.empty()) return fault("is no asset of the catalog: correct it, or delete the column");
    if (named.size() > 1) return fault(fmt::format("could be {}", fmt::join(named, " or ")));
    for (const auto& [earlier, asset] : assets_) {
      if (asset == named.front()) return fault("is there twice");
    }
    assets_[column] = sheet_.assets.emplace_back(named.front());
  }

  [[nodiscard]] std::optional<payout_row> parse(const csv_row& row, codec::line_faults& faults) const {
    const auto wrong = [&](std::string fault) {
      faults.add(row.line, std::move(fault));
      return std::nullopt;
    };
    payout_row read{row.line, account_column_ < row.cells.size() ? row.cells[account_column_] : ""};
    if (read.account.empty()) return wrong("the account is missing");
    if (const auto fault = id_cell_fault(read.account))
      return wrong(fmt::format("account {} {}", economy::in_quotes(read.account), *fault));
    amount items = 0;
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      const auto& cell = row.cells[column];
      const auto* asset = economy::find(assets_, column);
      if (asset != nullptr) read.cells += ',';
      if (column == account_column_ || cell.empty()) continue;
      if (asset == nullptr) return wrong(under_no_heading(cell));
      const auto units = amount_in_cell(cell);
      if (const auto* fault = std::get_if<std::string>(&units))
        return wrong(fmt::format("{}: {} {}", *asset, economy::in_quotes(cell), *fault));
      if (std::get<amount>(units) != 0) read.cells += std::to_string(std::get<amount>(units));
      if (terms_.is_unique(*asset)) items += std::get<amount>(units);
    }
    read.cells.erase(read.cells.find_last_not_of(',') + 1);
    read.cells.shrink_to_fit();
    if (items > economy::max_items_made) return wrong("a row makes at most 1000 items");
    read.suspicion = account_cell_suspicion(read.account);
    return read;
  }

  /// One long id that is whole shows that the column was text. Several that all end in zeros were rounded,
  /// and may be the ids of other players.
  void suspect_long_numbers() {
    constexpr std::size_t beyond_chance = 3;
    std::vector<payout_row*> suspects;
    for (auto& row : sheet_.rows) {
      const auto kind = long_number_in(row.account);
      if (kind == long_number::intact) return;
      if (kind == long_number::maybe_rounded) suspects.push_back(&row);
    }
    constexpr const char* rounded =
        "seems rounded to 15 digits: import the ids again, into a column formatted as text";
    for (auto* row : suspects) row->suspicion = rounded;
    if (suspects.size() < beyond_chance) return;
    sheet_.faults.add(
        suspects.front()->line,
        fmt::format("every long id, such as {}, {}", economy::in_quotes(suspects.front()->account), rounded));
  }

  const csv_row& header_;
  const economy::catalog& terms_;
  std::size_t columns_ = 0;
  std::size_t account_column_ = 0;
  /// By column.
  std::map<std::size_t, std::string> assets_;
  payout_sheet sheet_;
  /// Each account's among the rows.
  absl::flat_hash_set<std::size_t, by_account, by_account> places_{0, by_account{&sheet_.rows},
                                                                   by_account{&sheet_.rows}};
};

}  // namespace

amounts payout_sheet::assets_of(const payout_row& row) const {
  amounts given;
  const auto* const end = row.cells.data() + row.cells.size();
  // Each column has a comma, and then its digits if it gives anything.
  auto asset = assets.begin();
  for (const auto* next = row.cells.data(); next != end; ++asset) {
    amount units = 0;
    next = std::from_chars(next + 1, end, units).ptr;
    if (units != 0) given.emplace(*asset, units);
  }
  return given;
}

payout_sheet read_sheet(std::string_view text, const economy::catalog& terms) {
  text = codec::without_bom(text);
  const auto header = find_payout_header(text, terms);
  sheet_reader reader{header.row, terms};
  if (!reader.has_faults()) {
    read_csv(text, header.separator, [&](const csv_row& row) {
      reader.add(row);
      return true;
    });
  }
  return std::move(reader).finish();
}

}  // namespace bursar::cli
