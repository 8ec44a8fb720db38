#include "codec/toml_table.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "economy/request/form.hpp"

namespace bursar::codec {
namespace {

std::size_t line_in_file(std::size_t line, const toml_origin& origin) {
  const auto next = origin.lines.upper_bound(line);
  return next == origin.lines.begin() ? line : std::prev(next)->second + line - std::prev(next)->first;
}

std::string at_path(std::string_view path, std::string_view fault) {
  return fmt::format("{}{}{}", path, path.empty() ? "" : ": ", fault);
}

toml_fault fault_at(const toml::source_region& where, const toml_origin& origin, std::string fault) {
  return {origin.file, line_in_file(where.begin.line, origin), std::move(fault)};
}

constexpr std::size_t max_key_parts = 16;
constexpr std::string_view no_separators = "write a number with no comma, space or quotes, as 1000 or 1_000";

/// The parser recurses for each part of a dotted key, with no bound of its own.
void reject_long_keys(std::string_view text, const toml_origin& origin) {
  std::size_t parts = 1;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char next = text[at];
    if (next == '#' || next == '"' || next == '\'') at += length_of_literal(text.substr(at)) - 1;
    if (next == '\n' || next == '=' || next == ',') parts = 1;
    if (next != '.' || ++parts <= max_key_parts) continue;
    throw toml_fault{
        origin.file,
        line_in_file(1 + static_cast<std::size_t>(std::ranges::count(text.substr(0, at), '\n')), origin),
        fmt::format("a key has more than {} dotted parts; quote an id that has dots", max_key_parts)};
  }
}

std::string_view line_of(std::string_view text, std::size_t number) {
  for (; number > 1 && text.find('\n') != std::string_view::npos; --number)
    text.remove_prefix(text.find('\n') + 1);
  return text.substr(0, text.find('\n'));
}

/// Whether a value on the line is written like `1,000`, `1 000` or `2,5`.
bool has_separated_number(std::string_view line) {
  for (auto at = line.find('='); at != std::string_view::npos; at = line.find('=', at + 1)) {
    const auto value = line.substr(std::min(line.find_first_not_of(" \t", at + 1), line.size()));
    const auto end = value.find_first_not_of("0123456789");
    if (end == 0 || end == std::string_view::npos || end + 1 == value.size()) continue;
    const bool separator = value[end] == ',' || value[end] == ' ' || value[end] == '\'';
    if (separator && value[end + 1] >= '0' && value[end + 1] <= '9') return true;
  }
  return false;
}

std::string explain(const toml::parse_error& cause, std::string_view text) {
  const auto says = [&](std::string_view words) {
    return cause.description().find(words) != std::string_view::npos;
  };
  if (says("not representable in 64 bits") || (says("exceeds") && (says("numeric") || says("integer")))) {
    return fmt::format("the number is too large: the most is {}", max_amount);
  }
  if (has_separated_number(line_of(text, cause.source().begin.line))) {
    return fmt::format("{} ({})", no_separators, cause.description());
  }
  return std::string{cause.description()};
}

}  // namespace

std::size_t length_of_literal(std::string_view text) {
  if (text.front() == '#') return std::min(text.find('\n'), text.size());
  const bool multiline = text.starts_with(std::string(3, text.front()));
  const auto quotes = text.substr(0, multiline ? 3 : 1);
  for (auto at = quotes.size(); at < text.size(); ++at) {
    if (text[at] == '\n' && !multiline) return at;
    if (text[at] == '\\' && text.front() == '"') {
      ++at;
    } else if (text.substr(at).starts_with(quotes)) {
      return multiline ? std::min(text.find_first_not_of(text.front(), at), text.size()) : at + 1;
    }
  }
  return text.size();
}

toml_fault::toml_fault(std::string_view file, std::size_t at_line, std::string said)
    : decode_error(fmt::format("{}:{}: {}", file, at_line, said)), line(at_line), fault(std::move(said)) {}

void toml_place::report(std::string_view path, std::string_view fault) const {
  faults->add(line, at_path(path, fault));
}

toml::table parse_toml(std::string_view text, const toml_origin& origin) {
  reject_long_keys(text, origin);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& cause) {
    throw fault_at(cause.source(), origin, explain(cause, text));
  }
}

void toml_value::reject(std::string_view fault) const {
  throw fault_at(node_->source(), *origin_, at_path(path_, fault));
}

toml_place toml_value::place() const {
  return {origin_->faults, line_in_file(node_->source().begin.line, *origin_)};
}

std::size_t toml_value::faults_so_far() const {
  return origin_->faults != nullptr ? origin_->faults->count() : 0;
}

void toml_value::collect(const toml_fault& found) const {
  if (origin_->faults == nullptr) throw toml_fault{origin_->file, found.line, found.fault};
  if (!found.fault.empty()) origin_->faults->add(found.line, found.fault);
}

bool toml_value::boolean() const {
  if (!node_->is_boolean()) reject("must be true or false");
  return node_->as_boolean()->get();
}

std::string toml_value::text() const {
  if (!node_->is_string()) reject("must be text in quotes");
  return node_->as_string()->get();
}

std::int64_t toml_value::integer(std::int64_t min, std::int64_t max) const {
  const auto* whole = node_->as_integer();
  if (whole != nullptr && whole->get() >= min && whole->get() <= max) return whole->get();
  const auto fractional = node_->value_exact<double>();
  if ((whole != nullptr && whole->get() > max) || fractional > static_cast<double>(max)) {
    reject(fmt::format("is too large: the most is {}", max));
  }
  if (fractional) {
    reject(
        "must be a whole number, written with no point or exponent. For a fraction, count in a smaller unit: "
        "250 cents for 2.5, or weights of 6 and 994 for 0.6 and 99.4");
  }
  if (node_->is_string()) reject(fmt::format("must be a whole number: {}", no_separators));
  reject(fmt::format("must be a whole number from {} to {}", min, max));
}

std::vector<toml_value> toml_value::elements() const {
  if (!node_->is_array()) reject("must be a list");
  std::vector<toml_value> values;
  for (const auto& element : *node_->as_array()) values.emplace_back(element, path_, *origin_);
  return values;
}

std::vector<std::pair<std::string, toml_value>> toml_value::members() const {
  std::vector<std::pair<std::string, toml_value>> values;
  for (const auto& [name, value] : table()) values.emplace_back(name.str(), child(name.str(), value));
  return values;
}

void toml_value::allow_only(std::initializer_list<std::string_view> fields) const {
  for (const auto& [name, value] : table()) {
    if (std::ranges::find(fields, name.str()) != fields.end()) continue;
    origin_->garbled = path_;
    collect(fault_at(name.source(), *origin_,
                     at_path(path_, fmt::format("unknown field {}; the fields are {}",
                                                economy::in_quotes(name.str()), fmt::join(fields, ", ")))));
  }
}

std::optional<toml_value> toml_value::optional(std::string_view field) const {
  const auto* value = table().get(field);
  return value != nullptr ? std::optional{child(field, *value)} : std::nullopt;
}

toml_value toml_value::required(std::string_view field) const {
  auto value = optional(field);
  if (!value && origin_->garbled && path_.starts_with(*origin_->garbled) &&
      (path_ + '.')[origin_->garbled->size()] == '.')
    throw toml_fault{origin_->file, 0, ""};
  if (!value) reject(fmt::format("missing field \"{}\"", field));
  return *value;
}

const toml::table& toml_value::table() const {
  if (!node_->is_table()) reject("must be a table, such as { name = value }");
  return *node_->as_table();
}

toml_value toml_value::child(std::string_view name, const toml::node& value) const {
  const auto shown = economy::catalog_id_fault(name) ? economy::in_quotes(name) : std::string{name};
  return {value, path_.empty() ? shown : fmt::format("{}.{}", path_, shown), *origin_};
}

}  // namespace bursar::codec
