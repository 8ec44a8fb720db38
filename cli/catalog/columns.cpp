#include "cli/catalog/columns.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "cli/catalog/times.hpp"
#include "cli/cells.hpp"
#include "codec/catalog/written.hpp"

namespace bursar::cli {
namespace {

struct column_form {
  std::string_view heading;
  cell_type type;
  member_kind names = member_kind::none;
};

std::vector<column_form> forms_of(sheet_kind kind) {
  using enum cell_type;
  if (kind == sheet_kind::entries)
    return {
        {"weight", number}, {"count", number}, {"grants", range, member_kind::asset}, {"inner_table", id}};
  std::vector<column_form> forms{{"name", text}, {"tags", list}, {"data", text}};
  const auto add = [&](std::initializer_list<column_form> more) { forms.insert(forms.end(), more); };
  if (kind == sheet_kind::assets) {
    add({{"tradable", flag},
         {"unique", flag},
         {"paid", flag},
         {"max", number},
         {"overflow", word},
         {"overflow", units, member_kind::asset},
         {"regen.every", word},
         {"regen.amount", number},
         {"regen.up_to", number},
         {"regen.plus", id},
         {"expires", time},
         {"becomes", units, member_kind::asset},
         {"lasts", word},
         {"extends", flag},
         {"initial", number},
         {"stack", number},
         {"ceiling.request", number},
         {"ceiling.account", number},
         {"ceiling.per", word}});
    return forms;
  }
  add({{"grants", nothing},
       {"grants", units, member_kind::asset},
       {"draws", units, member_kind::table},
       {"refills", list},
       {"starts", time},
       {"ends", time},
       {"requires", units, member_kind::asset},
       {"unless", units, member_kind::asset},
       {"was", former_id}});
  if (kind == sheet_kind::rewards) {
    add({{"every", word}, {"exclusive", flag}, {"list_price", units, member_kind::currency}});
  } else {
    add({{"price", nothing},
         {"price", number, member_kind::asset},
         {"available", flag},
         {"profitable", flag},
         {"overflow", flag},
         {"limit.count", number},
         {"limit.per", word},
         {"limit.counter", id},
         {"stock", number},
         {"stock.count", number},
         {"stock.per", word}});
  }
  return forms;
}

std::string trimmed(std::string_view text, std::string_view outer) {
  const auto first = std::min(text.find_first_not_of(outer), text.size());
  return std::string{text.substr(first, text.find_last_not_of(outer) + 1 - first)};
}

std::optional<bool> flag_in(const std::string& cell) {
  // Spreadsheets write these in their user's language.
  static const std::map<std::string, bool, std::less<>> words{
      {"true", true},      {"false", false},     {"yes", true},     {"no", false},   {"1", true},
      {"0", false},        {"wahr", true},       {"falsch", false}, {"vrai", true},  {"faux", false},
      {"verdadero", true}, {"verdadeiro", true}, {"vero", true},    {"falso", false}};
  const auto* found = economy::find(words, folded(cell));
  return found != nullptr ? std::optional{*found} : std::nullopt;
}

class cell_reader {
 public:
  cell_reader(const column& of, toml::table& fields) : column_(of), fields_(fields) {}

  economy::fault put(auto value) {
    if (column_.member.empty())
      return fields_.insert(column_.field, std::move(value)).second ? economy::fault{} : clash();
    auto* members = fields_.emplace<toml::table>(column_.field).first->second.as_table();
    if (members == nullptr) return clash();
    members->insert(column_.member, std::move(value));
    return std::nullopt;
  }

  economy::fault put_number(const std::string& cell) {
    const auto point = cell.find_last_of(".,");
    if (column_.names == member_kind::currency && point != std::string::npos && cell.size() - point <= 3)
      return "must be in the currency's smallest unit, with no point: 999 for $9.99";
    if (cell.ends_with('%')) return "isn't a whole number: for 0.6% and 99.4%, write the weights 6 and 994";
    const auto number = amount_in_cell(cell);
    if (const auto* fault = std::get_if<std::string>(&number)) return *fault;
    const bool says_nothing = std::get<amount>(number) == 0 && column_.type != cell_type::number;
    return says_nothing ? std::nullopt : put(std::get<amount>(number));
  }

  /// Such as `1..5`, `1 to 5`, `1-5` or `[1, 5]`.
  economy::fault put_range(const std::string& cell) {
    const auto text =
        absl::StrReplaceAll(trimmed(cell, "[]"), {{"..", "~"}, {" to ", "~"}, {"-", "~"}, {"\u2013", "~"}});
    const std::vector<std::string> ends =
        absl::StrSplit(text, absl::ByAnyChar(cell.starts_with('[') ? "~,;" : "~"));
    if (ends.size() == 1 || cell.starts_with('-')) return put_number(cell);
    toml::array range;
    for (const auto& each : ends) {
      const auto end = trimmed(each, " ");
      const auto number = amount_in_cell(end);
      if (ends.size() != 2 || end.empty() || !std::holds_alternative<amount>(number))
        return "isn't a number or a range: write a range as 1..5, which no spreadsheet takes for a date";
      range.push_back(std::get<amount>(number));
    }
    return put(std::move(range));
  }

  economy::fault put_list(const std::string& cell) {
    toml::array list;
    for (const std::string& each : std::vector<std::string>(absl::StrSplit(cell, absl::ByAnyChar(",;\n")))) {
      if (auto text = trimmed(each, cell.starts_with('[') ? " \r[]\"" : " \r"); !text.empty())
        list.push_back(std::move(text));
    }
    return put(std::move(list));
  }

  economy::fault put_time(const std::string& cell, const economy::calendar& calendar) {
    const auto time = time_in_cell(cell, calendar);
    if (const auto* fault = std::get_if<std::string>(&time)) return *fault;
    return put(codec::as_written(std::get<timestamp>(time)));
  }

 private:
  [[nodiscard]] std::string clash() const {
    return fmt::format("clashes with another column: fill in either {0} or the columns {0}.*", column_.field);
  }

  const column& column_;
  toml::table& fields_;
};

}  // namespace

std::optional<column> column_called(const std::string& heading, sheet_kind kind) {
  const auto dot = std::min(heading.find('.'), heading.size());
  const auto field = folded(trimmed(heading.substr(0, dot), " "));
  const auto member = trimmed(heading.substr(std::min(dot + 1, heading.size())), " \"");
  for (const auto& [name, type, names] : forms_of(kind)) {
    if (names != member_kind::none) {
      if (name == field && !member.empty()) return column{field, member, type, names};
    } else if (name == (member.empty() ? field : field + '.' + folded(member))) {
      return column{name == "inner_table" ? "table" : field, folded(member), type};
    }
  }
  return std::nullopt;
}

std::string headings_of(sheet_kind kind) {
  constexpr std::array placeholders{"", ".ASSET", ".TABLE", ".CURRENCY"};
  std::string text = kind == sheet_kind::entries ? "table, id" : "id";
  for (const auto& form : forms_of(kind)) {
    if (form.type != cell_type::nothing)
      text += fmt::format(", {}{}", form.heading, placeholders.at(static_cast<std::size_t>(form.names)));
  }
  return text;
}

economy::fault read_cell(const std::string& cell, const column& of, const economy::calendar& calendar,
                         toml::table& fields) {
  if (is_formula_error(cell)) return "is the error of a formula";
  cell_reader reader{of, fields};
  switch (of.type) {
    case cell_type::text:
      if (auto fault = economy::data_fault(cell))
        return *fault + (cell.size() <= economy::max_data_bytes ? ": save the sheet as CSV in UTF-8" : "");
      return reader.put(cell);
    case cell_type::word: return reader.put(absl::AsciiStrToLower(cell));
    case cell_type::former_id:
      if (cell == R"("")" || cell == "\u201c\u201d") return reader.put("");
      [[fallthrough]];
    case cell_type::id:
      if (auto fault = id_cell_fault(cell)) return fault;
      return reader.put(cell);
    case cell_type::flag:
      if (const auto flag = flag_in(cell)) return reader.put(*flag);
      return "isn't TRUE or FALSE";
    case cell_type::number:
    case cell_type::units: return reader.put_number(cell);
    case cell_type::range: return reader.put_range(cell);
    case cell_type::time: return reader.put_time(cell, calendar);
    case cell_type::list: return reader.put_list(cell);
    case cell_type::nothing: break;
  }
  if (cell == "{}") return reader.put(toml::table{});
  return fmt::format("needs its asset in the heading, as in {}.gold", of.field);
}

}  // namespace bursar::cli
