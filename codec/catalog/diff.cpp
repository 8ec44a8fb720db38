#include <span>

#include <fmt/format.h>

#include "codec/catalog/written.hpp"
#include "codec/catalog_diff.hpp"
#include "codec/json.hpp"
#include "economy/catalog/renames.hpp"
#include "economy/draws/chances.hpp"
#include "metrics/printable.hpp"

namespace bursar::codec {
namespace {

using economy::catalog;

/// With room for the rounding of a chance.
constexpr double drastic_ratio = 10 - 1e-9;

/// How a field that holds amounts is told.
struct amounts_field {
  std::string_view name;
  /// Before all its amounts, and before one that changes.
  std::string_view verb;
  std::string_view lead;
  /// For a ratio above 1, and below.
  std::string_view more;
  std::string_view less;
};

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

/// Three digits, or all those before the point. What is short of a drastic ratio never reads as that.
std::string rounded(double number) {
  if (number < drastic_ratio) number = std::min(number, 9.99);
  return number < 999 ? fmt::format("{:.3g}", number) : fmt::format("{:.0f}", number);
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

/// The changes to one id, or to one of its entries or rules.
class change_teller {
 public:
  change_teller(std::vector<catalog_change>& into, std::string_view section, std::string id)
      : into_(into), section_(section), id_(std::move(id)), subject_(id_) {}

  /// For what is at `path`, and is called so in words.
  [[nodiscard]] change_teller within(const std::string& path, std::string_view words) const {
    auto inner = *this;
    inner.path_ = path + '.';
    inner.subject_ += fmt::format(", {}", words);
    return inner;
  }

  catalog_change& tell(std::string_view what, std::string_view words, std::string_view field = "") const {
    auto path = path_ + std::string{field};
    if (field.empty() && !path.empty()) path.pop_back();
    return into_.emplace_back(
        catalog_change{section_, id_, what, fmt::format("{}: {}", subject_, words), std::move(path)});
  }

  void tell_added(const toml::table& terms, std::string_view more = "") const {
    tell("added", terms.empty() ? "new" : fmt::format("new, {}{}", terms_in_words(terms), more)).after =
        to_json(terms);
  }

  void tell_removed(const toml::table& terms, bool had_counts = false) const {
    tell("removed", had_counts ? "removed, and nothing takes over its counts" : "removed").before =
        to_json(terms);
  }

  void tell_fields(const toml::table& before, const toml::table& after, const std::string& path = "") const {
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

  void tell_chance(double before, double after, std::string_view kind) const {
    const auto percent = [](double chance) { return fmt::format("{:.6g}%", 100 * chance); };
    if (percent(before) == percent(after)) return;
    auto& told =
        tell("changed", fmt::format("{} odds {} to {}", kind, percent(before), percent(after)), "odds");
    told.before = fmt::format("{}", before);
    told.after = fmt::format("{}", after);
    if (before > 0 && after > 0) add_ratio(told, after / before, "likelier", "less likely");
  }

 private:
  static void add_ratio(catalog_change& told, double ratio, std::string_view more, std::string_view less) {
    told.text += ", " + ratio_in_words(ratio, more, less);
    told.ratio = ratio;
    told.is_drastic = std::max(ratio, 1 / ratio) >= drastic_ratio;
  }

  catalog_change& tell_changed(std::string_view words, std::string_view field, const toml::node* before,
                               const toml::node* after) const {
    auto& told = tell("changed", words, field);
    told.before = json_or_empty(before);
    told.after = json_or_empty(after);
    return told;
  }

  void tell_value(const std::string& field, const toml::node* before, const toml::node* after) const {
    const auto* either = after != nullptr ? after : before;
    std::string words;
    if (field == "available") {
      words = after != nullptr ? "switched off" : "switched on";
    } else if (field == "data") {
      words = "data changes";
    } else if (either->is_boolean()) {
      words = (after != nullptr ? "now " : "no longer ") + field;
    } else if (before == nullptr || after == nullptr) {
      words =
          fmt::format("{} {} {}", after != nullptr ? "now has" : "no longer has", field, in_words(*either));
    } else {
      words = fmt::format("{} {} to {}", field, in_words(*before), in_words(*after));
    }
    tell_changed(words, field, before, after);
  }

  void tell_amounts(const amounts_field& field, const toml::table& before, const toml::table& after) const {
    if (const auto named = keys_of(before, after).size(); named != before.size() || named != after.size()) {
      const auto words =
          fmt::format("{}{}, was {}", field.verb, goods_in_words(after), goods_in_words(before));
      // A cell that was cleared, or a number in the wrong column.
      tell_changed(words, field.name, &before, &after).is_drastic =
          field.name == "price" && named != after.size();
    }
    for (const auto& [asset, units] : before) {
      const auto* later = after.get(asset);
      if (later == nullptr || to_json(units) == to_json(*later)) continue;
      const auto words = fmt::format("{}{} {} to {}", field.lead, units_in_words(units), asset.str(),
                                     units_in_words(*later));
      add_ratio(tell_changed(words, fmt::format("{}.{}", field.name, asset.str()), &units, later),
                mean_of(*later) / mean_of(units), field.more, field.less);
    }
  }

  std::vector<catalog_change>& into_;
  std::string_view section_;
  std::string id_;
  std::string subject_;
  std::string path_;
};

bool keeps_counts(const auto& terms) {
  if constexpr (requires { terms.limit; })
    return (terms.limit && terms.limit->counter.empty()) || terms.stock;
  if constexpr (requires { terms.every; }) return terms.every.has_value();
  if constexpr (requires { terms.pity; }) return !terms.pity.empty();
  return false;
}

class catalog_comparison {
 public:
  catalog_comparison(const catalog& current, const catalog& next) : current_(current), next_(next) {}

  std::vector<catalog_change> run() && {
    change_teller{changes_, "calendar", "calendar"}.tell_fields(as_written(current_.calendar),
                                                                as_written(next_.calendar));
    change_teller{changes_, "accounts", "accounts"}.tell_fields(listed("uncapped", current_.uncapped),
                                                                listed("uncapped", next_.uncapped));
    compare("assets", current_.assets, next_.assets, {});
    compare("pools", current_.pools, next_.pools, {});
    compare("tables", current_.tables, next_.tables, next_.lineage.tables);
    compare("offers", current_.offers, next_.offers, next_.lineage.offers);
    compare("rewards", current_.rewards, next_.rewards, next_.lineage.rewards);
    return std::move(changes_);
  }

 private:
  static toml::table listed(std::string_view name, const std::vector<std::string>& ids) {
    return toml::table{{name, as_written(ids)}};
  }

  /// With its times as the game's calendar has them.
  [[nodiscard]] toml::table fields_of(const auto& terms) const {
    return as_written(terms, next_.calendar.time_zone);
  }
  static toml::table fields_of(const std::vector<std::string>& pool) { return listed("assets", pool); }
  static toml::table fields_of(const economy::table_terms& /*terms*/) { return {}; }

  template <class Map>
  void compare(std::string_view section, const Map& before, const Map& after,
               const economy::first_ids& firsts) {
    const auto earlier = economy::earlier_ids(before, after, firsts);
    for (const auto& [id, terms] : after) {
      const change_teller teller{changes_, section, id};
      const auto* old_id = economy::find(earlier, id);
      if (old_id == nullptr) {
        teller.tell_added(fields_of(terms));
        if constexpr (requires { terms.entries; }) compare_entries(teller, {}, terms);
        continue;
      }
      const auto& old = before.at(*old_id);
      if (*old_id != id) {
        auto& told = teller.tell("renamed", fmt::format("renamed from {}, and keeps its counts", *old_id));
        std::tie(told.before, told.after) = std::pair{json_string(*old_id), json_string(id)};
      }
      if (old == terms) continue;
      const auto first = changes_.size();
      teller.tell_fields(fields_of(old), fields_of(terms));
      compare_parts(teller, old, terms, std::span{changes_}.subspan(first));
    }
    const auto later = economy::earlier_ids(after, before, firsts);
    for (const auto& [id, terms] : before) {
      if (!later.contains(id))
        change_teller{changes_, section, id}.tell_removed(fields_of(terms), keeps_counts(terms));
    }
  }

  // What the fields' own changes, which are `told`, don't say.

  static void compare_parts(const change_teller& /*teller*/, const auto& /*before*/, const auto& /*after*/,
                            std::span<catalog_change> /*told*/) {}

  static void compare_parts(const change_teller& /*teller*/, const economy::asset_terms& before,
                            const economy::asset_terms& after, std::span<catalog_change> told) {
    if (before.expires || !after.expires || !after.becomes.empty()) return;
    auto& expiry = *std::ranges::find(told, "expires", &catalog_change::field);
    expiry.text += ", when players lose all that they have";
    expiry.is_drastic = true;
  }

  static void compare_parts(const change_teller& teller, const economy::offer_terms& before,
                            const economy::offer_terms& after, std::span<catalog_change> told) {
    double cheapest = 1;
    double richest = 1;
    for (const auto& each : told) {
      if (each.field.starts_with("price.")) cheapest = std::min(cheapest, each.ratio.value_or(1));
      if (each.field.starts_with("grants.") || each.field.starts_with("draws."))
        richest = std::max(richest, each.ratio.value_or(1));
    }
    if (richest / cheapest >= drastic_ratio && std::ranges::none_of(told, &catalog_change::is_drastic))
      teller
          .tell("changed", fmt::format("in all, {} times as much for the money", rounded(richest / cheapest)))
          .is_drastic = true;
    if (before.limit && after.limit && before.limit->counter != after.limit->counter)
      tell_fate_of_counts(teller, after.was, "limit");
  }

  static void compare_parts(const change_teller& teller, const economy::table_terms& before,
                            const economy::table_terms& after, std::span<catalog_change> /*told*/) {
    compare_entries(teller, before, after);
  }

  static void compare_entries(const change_teller& teller, const economy::table_terms& before,
                              const economy::table_terms& after) {
    if (before.entries == after.entries && before.pity == after.pity) return;
    const bool is_exact = !economy::long_run_fault(before) && !economy::long_run_fault(after);
    const auto chances_of = is_exact ? economy::long_run_chances : economy::base_chances;
    const auto* kind = is_exact ? "long-run" : "base";
    auto old_chances = chances_of(before);
    for (const auto& [name, chance] : chances_of(after)) {
      const auto of_entry = teller.within("entries." + name, name);
      const auto fields = as_written(after.entries.at(name));
      if (const auto* old = economy::find(before.entries, name)) {
        of_entry.tell_fields(as_written(*old), fields);
        of_entry.tell_chance(old_chances[name], chance, kind);
      } else {
        of_entry.tell_added(fields, fmt::format(", {} odds {:.6g}%", kind, 100 * chance));
      }
    }
    for (const auto& [name, entry] : before.entries) {
      if (!after.entries.contains(name))
        teller.within("entries." + name, name).tell_removed(as_written(entry));
    }
    compare_rules(teller, before, after);
  }

  static void compare_rules(const change_teller& teller, const economy::table_terms& before,
                            const economy::table_terms& after) {
    const auto of_rule = [&](const economy::pity_rule& rule) {
      return teller.within("pity." + rule.entry, "pity of " + rule.entry);
    };
    std::set<const economy::pity_rule*> kept;
    for (const auto& rule : after.pity) {
      const auto* old = *kept.insert(economy::earlier_rule(before, after, rule)).first;
      if (old == nullptr) {
        of_rule(rule).tell_added(as_written(rule));
        continue;
      }
      of_rule(rule).tell_fields(as_written(*old), as_written(rule));
      if (old->counter != rule.counter) tell_fate_of_counts(of_rule(rule), after.was, "counter");
    }
    for (const auto& rule : before.pity) {
      if (!kept.contains(&rule)) of_rule(rule).tell_removed(as_written(rule));
    }
  }

  static void tell_fate_of_counts(const change_teller& teller, const economy::former_id& was,
                                  std::string_view field) {
    teller.tell("changed",
                was == "" ? R"(players' counts start afresh, by was = "")" : "players keep their counts",
                field);
  }

  const catalog& current_;
  const catalog& next_;
  std::vector<catalog_change> changes_;
};

}  // namespace

std::vector<catalog_change> compare_catalogs(const catalog& current, const catalog& next) {
  return catalog_comparison{current, next}.run();
}

std::string to_text(const std::vector<catalog_change>& changes) {
  std::string text;
  for (std::string_view section; const auto& each : changes) {
    if (std::exchange(section, each.section) != each.section) text += fmt::format("{}\n", section);
    text += fmt::format("{} {}\n", each.is_drastic ? '!' : ' ', metrics::printable(each.text));
  }
  return text;
}

std::string to_json(const std::vector<catalog_change>& changes) {
  std::string json;
  for (const auto& each : changes) {
    json += fmt::format(R"({}{{"section":"{}","id":{},"change":"{}","text":{})", json.empty() ? "" : ",",
                        each.section, json_string(each.id), each.what, json_string(each.text));
    if (!each.field.empty()) json += R"(,"field":)" + json_string(each.field);
    if (!each.before.empty()) json += R"(,"before":)" + each.before;
    if (!each.after.empty()) json += R"(,"after":)" + each.after;
    if (each.ratio) json += fmt::format(R"(,"ratio":{})", *each.ratio);
    json += fmt::format(R"(,"drastic":{}}})", each.is_drastic);
  }
  return escape_controls('[' + json + ']');
}

}  // namespace bursar::codec
