#include "codec/toml_table.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "economy/form.hpp"

namespace bursar::codec {
namespace {

[[noreturn]] void reject_at(const toml::source_region& where, std::string_view path, std::string_view fault) {
  throw decode_error{fmt::format("{}:{}: {}{}{}", where.path ? *where.path : "", where.begin.line, path,
                                 path.empty() ? "" : ": ", fault)};
}

}  // namespace

toml::table parse_toml(std::string_view text, std::string_view file_name) {
  try {
    return toml::parse(text, file_name);
  } catch (const toml::parse_error& cause) {
    reject_at(cause.source(), "", cause.description());
  }
}

void toml_value::reject(std::string_view fault) const {
  reject_at(node_->source(), path_, fault);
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
  const auto* value = node_->as_integer();
  if (value == nullptr || value->get() < min || value->get() > max) {
    reject(fmt::format("must be a whole number from {} to {}", min, max));
  }
  return value->get();
}

std::vector<toml_value> toml_value::elements() const {
  if (!node_->is_array()) reject("must be a list");
  std::vector<toml_value> values;
  for (const auto& element : *node_->as_array()) values.emplace_back(element, path_);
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
    reject_at(name.source(), path_,
              fmt::format("unknown field {}; the fields are {}", economy::quoted(name.str()),
                          fmt::join(fields, ", ")));
  }
}

std::optional<toml_value> toml_value::optional(std::string_view field) const {
  const auto* value = table().get(field);
  return value != nullptr ? std::optional{child(field, *value)} : std::nullopt;
}

toml_value toml_value::required(std::string_view field) const {
  auto value = optional(field);
  if (!value) reject(fmt::format("missing field \"{}\"", field));
  return *value;
}

const toml::table& toml_value::table() const {
  if (!node_->is_table()) reject("must be a table, such as { name = value }");
  return *node_->as_table();
}

toml_value toml_value::child(std::string_view name, const toml::node& value) const {
  const auto shown = economy::catalog_id_fault(name) ? economy::quoted(name) : std::string{name};
  return {value, path_.empty() ? shown : fmt::format("{}.{}", path_, shown)};
}

}  // namespace bursar::codec
