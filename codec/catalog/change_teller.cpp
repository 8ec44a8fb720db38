#include "codec/catalog/change_teller.hpp"

#include <array>
#include <set>

#include <fmt/format.h>

#include "codec/catalog/written.hpp"
#include "codec/odds.hpp"

namespace bursar::codec {
namespace {

constexpr auto amounts_fields = std::to_array<amounts_field>(
    {{"price", "costs ", "", "dearer", "cheaper"},
     {"list_price", "listed at ", "list price, in the smallest unit, ", "dearer", "cheaper"},
     {"grants", "gives ", "prize ", "more", "less"},
     {"draws", "draws ", "draws ", "more", "fewer"},
     {"becomes", "becomes ", "rate ", "more", "less"},
     {"overflow", "overflows into ", "overflow ", "more", "less"}});

std::string in_words(const toml::node& value) {
  std::vector<std::string> parts;
  if (const auto* fields = value.as_table()) {
    for (const auto& [name, each] : *fields)
      parts.push_back(fmt::format("{} {}", name.str(), in_words(each)));
    return fmt::format("({})", fmt::join(parts, ", "));
  }
  if (const auto* list = value.as_array()) {
    for (const auto& each : *list) parts.push_back(in_words(each));
    return fmt::format("[{}]", fmt::join(parts, ", "));
  }
  return value.is_string() ? economy::in_quotes(to_plain_text(value)) : to_plain_text(value);
}

std::string units_in_words(const toml::node& units) {
  const auto* range = units.as_array();
  return range != nullptr ? in_words(range->front()) + '-' + in_words(range->back()) : in_words(units);
}

/// Such as "700 gold and 5 gems".
std::string goods_in_words(const toml::table& goods) {
  std::vector<std::string> parts;
  for (const auto& [asset, units] : goods)
    parts.push_back(fmt::format("{} {}", units_in_words(units), asset.str()));
  return parts.empty() ? "nothing" : fmt::format("{}", fmt::join(parts, " and "));
}

const amounts_field* amounts_field_of(std::string_view name, const toml::node* value) {
  const auto* found = std::ranges::find(amounts_fields, name, &amounts_field::name);
  return found != amounts_fields.end() && (value == nullptr || value->is_table()) ? found : nullptr;
}

/// All of something that comes or goes, with its amounts first.
std::string terms_in_words(const toml::table& terms) {
  std::vector<std::string> parts;
  for (const auto& field : amounts_fields) {
    if (const auto* goods = terms[field.name].as_table())
      parts.push_back(fmt::format("{}{}", field.verb, goods_in_words(*goods)));
  }
  for (const auto& [name, value] : terms) {
    if (amounts_field_of(name, &value) == nullptr && name != "data")
      parts.push_back(value.value_exact<bool>() == true ? std::string{name}
                                                        : fmt::format("{} {}", name.str(), in_words(value)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

double mean_of(const toml::node& units) {
  const auto* range = units.as_array();
  return range != nullptr ? (mean_of(range->front()) + mean_of(range->back())) / 2
                          : static_cast<double>(units.value_or(amount{0}));
}

std::string ratio_in_words(double ratio, std::string_view more, std::string_view less) {
  if (ratio == 1) return "as much on average";
  const auto times = std::max(ratio, 1 / ratio);
  return fmt::format("{} {}",
                     times >= 2 ? rounded(times) + " times" : rounded(100 * std::abs(ratio - 1)) + '%',
                     ratio > 1 ? more : less);
}

std::string json_or_empty(const toml::node* value) {
  return value != nullptr ? to_json(*value) : "";
}

std::set<std::string> keys_of(const toml::table& one, const toml::table& other) {
  std::set<std::string> keys;
  for (const auto* fields : {&one, &other}) {
    for (const auto& [name, value] : *fields) keys.emplace(name);
  }
  return keys;
}

}  // namespace

std::string rounded(double number) {
  if (number < drastic_ratio) number = std::min(number, 9.99);
  return number < 999 ? fmt::format("{:.3g}", number) : fmt::format("{:.0f}", number);
}

change_teller change_teller::within(const std::string& path, std::string_view words) const {
  auto inner = *this;
  inner.path_ = path + '.';
  inner.subject_ += fmt::format(", {}", words);
  return inner;
}

catalog_change& change_teller::tell(std::string_view what, std::string_view words,
                                    std::string_view field) const {
  auto path = path_ + std::string{field};
  if (field.empty() && !path.empty()) path.pop_back();
  return into_.emplace_back(
      catalog_change{section_, id_, what, fmt::format("{}: {}", subject_, words), std::move(path)});
}

void change_teller::tell_added(const toml::table& terms, std::string_view more) const {
  tell("added", terms.empty() ? "new" : fmt::format("new, {}{}", terms_in_words(terms), more)).after =
      to_json(terms);
}

void change_teller::tell_removed(const toml::table& terms, bool had_counts) const {
  tell("removed", had_counts ? "removed, and nothing takes over its counts" : "removed").before =
      to_json(terms);
}

void change_teller::tell_fields(const toml::table& before, const toml::table& after,
                                const std::string& path) const {
  static const toml::table none;
  for (const auto& name : keys_of(before, after)) {
    const auto* old_value = before.get(name);
    const auto* new_value = after.get(name);
    if (json_or_empty(old_value) == json_or_empty(new_value) || (path.empty() && name == "was")) continue;
    const auto* old_table = old_value != nullptr ? old_value->as_table() : &none;
    const auto* new_table = new_value != nullptr ? new_value->as_table() : &none;
    const bool are_tables = old_table != nullptr && new_table != nullptr;
    if (const auto* field = are_tables && path.empty() ? amounts_field_of(name, nullptr) : nullptr) {
      tell_amounts(*field, *old_table, *new_table);
    } else if (are_tables && old_value != nullptr && new_value != nullptr) {
      tell_fields(*old_table, *new_table, path + name + '.');
    } else {
      tell_value(path + name, old_value, new_value);
    }
  }
}

void change_teller::tell_chance(double before, double after, std::string_view kind) const {
  if (percent(before) == percent(after)) return;
  auto& told =
      tell("changed", fmt::format("{} odds {} to {}", kind, percent(before), percent(after)), "odds");
  told.before = fmt::format("{}", before);
  told.after = fmt::format("{}", after);
  if (before > 0 && after > 0) add_ratio(told, after / before, "likelier", "less likely");
}

void change_teller::add_ratio(catalog_change& told, double ratio, std::string_view more,
                              std::string_view less) {
  told.text += ", " + ratio_in_words(ratio, more, less);
  told.ratio = ratio;
  told.is_drastic = std::max(ratio, 1 / ratio) >= drastic_ratio;
}

catalog_change& change_teller::tell_changed(std::string_view words, std::string_view field,
                                            const toml::node* before, const toml::node* after) const {
  auto& told = tell("changed", words, field);
  told.before = json_or_empty(before);
  told.after = json_or_empty(after);
  return told;
}

void change_teller::tell_value(const std::string& field, const toml::node* before,
                               const toml::node* after) const {
  const auto* either = after != nullptr ? after : before;
  std::string words;
  if (field == "available") {
    words = after != nullptr ? "switched off" : "switched on";
  } else if (field == "data") {
    words = "data changes";
  } else if (either->is_boolean()) {
    words = (after != nullptr ? "now " : "no longer ") + field;
  } else if (before == nullptr || after == nullptr) {
    words = fmt::format("{} {} {}", after != nullptr ? "now has" : "no longer has", field, in_words(*either));
  } else {
    words = fmt::format("{} {} to {}", field, in_words(*before), in_words(*after));
  }
  tell_changed(words, field, before, after);
}

void change_teller::tell_amounts(const amounts_field& field, const toml::table& before,
                                 const toml::table& after) const {
  if (const auto named = keys_of(before, after).size(); named != before.size() || named != after.size()) {
    const auto words = fmt::format("{}{}, was {}", field.verb, goods_in_words(after), goods_in_words(before));
    // A cell that was cleared, or a number in the wrong column.
    tell_changed(words, field.name, &before, &after).is_drastic =
        field.name == "price" && named != after.size();
  }
  for (const auto& [asset, units] : before) {
    const auto* later = after.get(asset);
    if (later == nullptr || to_json(units) == to_json(*later)) continue;
    const auto words =
        fmt::format("{}{} {} to {}", field.lead, units_in_words(units), asset.str(), units_in_words(*later));
    add_ratio(tell_changed(words, fmt::format("{}.{}", field.name, asset.str()), &units, later),
              mean_of(*later) / mean_of(units), field.more, field.less);
  }
}

}  // namespace bursar::codec
