#include "cli/catalog/sheet.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "cli/cells.hpp"
#include "codec/json.hpp"

namespace bursar::cli {
namespace {

constexpr std::size_t max_catalog_rows = 500'000;

std::string_view section_of(sheet_kind kind) {
  constexpr auto sections = std::to_array<std::string_view>({"assets", "offers", "rewards", "tables"});
  return sections.at(static_cast<std::size_t>(kind));
}

bool is_id_heading(const std::string& cell) {
  return folded(cell) == "id";
}

bool is_comment(const std::string& cell) {
  return cell.starts_with('#') && !is_formula_error(cell);
}

/// Finds an id whatever its letter case.
class spellings {
 public:
  void add(const std::string& id) { by_folded_[folded(id)].insert(id); }
  void add_all(const auto& section) {
    for (const auto& [id, terms] : section) add(id);
  }

  /// One that it doesn't know stays as it is, for each row that uses it to be told.
  [[nodiscard]] std::set<std::string> of(const std::string& name) const {
    const auto* found = economy::find(by_folded_, folded(name));
    return found == nullptr || found->contains(name) ? std::set{name} : *found;
  }

 private:
  std::map<std::string, std::set<std::string>> by_folded_;
};

/// A payment's currency is compared as it is written, and a header may have been put in lower case.
bool may_be_misspelt_currency(const std::string& code) {
  return code.size() == 3 && std::ranges::all_of(code, absl::ascii_isalpha) &&
         absl::AsciiStrToUpper(code) != code;
}

}  // namespace

catalog_sheet::catalog_sheet(std::string_view text, std::string file_name, sheet_kind kind)
    : catalog_part(std::move(file_name)), text_(codec::without_bom(text)), kind_(kind) {
  try {
    read_header();
    if (is_readable()) for_each_row([this](const csv_row& /*row*/) { ++rows_; });
    check_title();
    if (rows_ > max_catalog_rows) throw error{"a sheet has at most 500,000 rows"};
  } catch (const open_quote& cause) {
    faults().add(cause.line, cause.what());
    give_up();
  } catch (const error& cause) {
    faults().add(std::max<std::size_t>(header_.row.line, 1), cause.what());
    give_up();
  }
}

void catalog_sheet::read_header() {
  auto found = find_header(text_, is_id_heading,
                           [this](const auto& cell) { return column_called(cell, kind_).has_value(); });
  if (!found) throw error{no_header("id")};
  header_ = std::move(*found);
  const auto& cells = header_.row.cells;
  const auto place_of = [&](std::string_view heading) {
    const auto is_it = [&](const std::string& cell) { return folded(cell) == heading; };
    if (std::ranges::count_if(cells, is_it) != 1) {
      throw error{fmt::format(
          "it needs one `{}` column{}", heading,
          heading == "table" ? "; the table that an entry draws from goes in `inner_table`" : "")};
    }
    return static_cast<std::size_t>(std::ranges::find_if(cells, is_it) - cells.begin());
  };
  id_place_ = place_of("id");
  table_place_ = kind_ == sheet_kind::entries ? place_of("table") : id_place_;
  for (std::size_t place = 0; place < cells.size(); ++place) {
    if (place == id_place_ || place == table_place_ || cells[place].empty() || is_comment(cells[place]))
      continue;
    if (auto known = column_called(cells[place], kind_)) {
      columns_.emplace(place, std::move(*known));
      continue;
    }
    faults().add(header_.row.line,
                 fmt::format("unknown column {}; the columns are {}, and any that starts with # is left out",
                             economy::in_quotes(cells[place]), headings_of(kind_)));
    give_up();
  }
}

void catalog_sheet::for_each_row(const std::function<void(const csv_row&)>& visit) const {
  const auto says_something = [this](const csv_row& row) {
    for (std::size_t place = 0; place < row.cells.size(); ++place) {
      if (!row.cells[place].empty() &&
          (place >= header_.row.cells.size() || !is_comment(header_.row.cells[place])))
        return !is_comment(row.cells[place]) || columns_.contains(place);
    }
    return false;
  };
  read_csv(text_, header_.separator, [&](const csv_row& row) {
    if (row.line > header_.row.line && !repeats_header(row, header_.row) && says_something(row)) visit(row);
    return true;
  });
}

void catalog_sheet::check_title() {
  read_csv(text_, header_.separator, [this](const csv_row& row) {
    if (row.line >= header_.row.line) return false;
    toml::table fields;
    for (const auto& [place, of] : columns_) {
      if (place < row.cells.size() && !row.cells[place].empty() &&
          read_cell(row.cells[place], of, {}, fields))
        return true;
    }
    const bool gives = std::ranges::any_of(std::array{"grants", "draws", "refills", "weight", "count"},
                                           [&](const char* field) { return fields.contains(field); });
    const bool has_id =
        id_place_ < row.cells.size() && !row.cells[id_place_].empty() && !is_comment(row.cells[id_place_]);
    if (has_id && gives && (kind_ != sheet_kind::offers || fields.contains("price")))
      faults().add(row.line, "this row is above the header: move it below, or put a # before its id");
    return true;
  });
}

void catalog_sheet::match_members(const economy::catalog& known) {
  spellings assets;
  spellings tables;
  assets.add_all(known.assets);
  assets.add_all(known.pools);
  tables.add_all(known.tables);
  if (kind_ == sheet_kind::assets) {
    for_each_row([&](const csv_row& row) {
      if (id_place_ < row.cells.size()) assets.add(row.cells[id_place_]);
    });
  }
  std::set<std::pair<std::string, std::string>> seen;
  for (auto& [place, each] : columns_) {
    const auto fault = [&, heading = header_.row.cells[place]](std::string_view words) {
      faults().add(header_.row.line, fmt::format("column {} {}", economy::in_quotes(heading), words));
    };
    if (each.names == member_kind::asset || each.names == member_kind::table) {
      const auto ids = (each.names == member_kind::asset ? assets : tables).of(each.member);
      if (ids.size() > 1) fault(fmt::format("could be {}", fmt::join(ids, " or ")));
      each.member = *ids.begin();
    }
    if (each.names == member_kind::currency && may_be_misspelt_currency(each.member))
      fault(fmt::format("must have its currency in capitals, as {}", absl::AsciiStrToUpper(each.member)));
    if (!seen.emplace(each.field, each.member).second) fault("is there twice");
  }
}

std::optional<std::string> catalog_sheet::id_in(const csv_row& row, std::size_t place,
                                                std::string_view heading) {
  auto id = place < row.cells.size() ? row.cells[place] : "";
  auto fault = id_cell_fault(id);
  if (id.empty() && heading == "table") *fault += ": name it on each row, since CSV has no merged cells";
  if (is_formula_error(id)) fault = "is the error of a formula";
  if (is_label_of_totals(id)) fault = "looks like a row of totals: delete the row, or put a # before that";
  if (!fault) return id;
  faults().add(row.line,
               fmt::format("the {} {}{}", heading, id.empty() ? "" : economy::in_quotes(id) + ' ', *fault));
  return std::nullopt;
}

void catalog_sheet::visit_row(const csv_row& row, const economy::calendar& calendar,
                              const member_visitor& visit) {
  const bool is_entry = kind_ == sheet_kind::entries;
  const auto id = id_in(row, id_place_, "id");
  const auto owner = is_entry ? id_in(row, table_place_, "table") : id;
  if (!id || !owner) return;
  const auto owners_path = fmt::format("{}.{}", section_of(kind_), *owner);
  const auto path = is_entry ? fmt::format("{}.entries.{}", owners_path, *id) : owners_path;
  if (const auto [first, is_new] = first_lines_.try_emplace({*owner, *id}, row.line); !is_new)
    return faults().add(row.line,
                        fmt::format("{}: is on line {} too: make them one row", path, first->second));

  const codec::toml_origin origin{name(), {{0, row.line}}, &faults()};
  toml::table fields;
  for (std::size_t place = 0; place < row.cells.size(); ++place) {
    const auto& cell = row.cells[place];
    if (cell.empty()) continue;
    const auto& headings = header_.row.cells;
    if (place >= headings.size() || headings[place].empty()) faults().add(row.line, under_no_heading(cell));
    const auto* of = economy::find(columns_, place);
    if (const auto fault = of != nullptr ? read_cell(cell, *of, calendar, fields) : std::nullopt) {
      faults().add(row.line,
                   fmt::format("{}.{}: {} {}", path, headings[place], economy::in_quotes(cell), *fault));
      origin.garbled = path;
    }
  }
  if (is_entry) fields = toml::table{{"entries", toml::table{{*id, std::move(fields)}}}};
  const codec::toml_value value{fields, owners_path, origin};
  value.attempt([&] { visit(*owner, value); });
}

void catalog_sheet::for_each(std::string_view section, const economy::catalog& known,
                             const member_visitor& visit) {
  if (section != section_of(kind_)) return;
  match_members(known);
  for_each_row([&](const csv_row& row) { visit_row(row, known.calendar, visit); });
  first_lines_.clear();
}

std::size_t catalog_sheet::count(std::string_view section) const {
  return section == section_of(kind_) ? rows_ : 0;
}

}  // namespace bursar::cli
