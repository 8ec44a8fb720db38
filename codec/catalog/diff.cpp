#include <span>

#include <fmt/format.h>

#include "codec/catalog/change_teller.hpp"
#include "codec/catalog/written.hpp"
#include "codec/catalog_diff.hpp"
#include "codec/json.hpp"
#include "codec/odds.hpp"
#include "economy/catalog/renames.hpp"
#include "economy/draws/chances.hpp"
#include "metrics/printable.hpp"

namespace bursar::codec {
namespace {

using economy::catalog;

bool keeps_counts(const auto& terms) {
  if constexpr (requires { terms.limit; })
    return (terms.limit && terms.limit->counter.empty()) || terms.stock;
  if constexpr (requires { terms.every; }) return terms.every.has_value();
  if constexpr (requires { terms.pity; }) return !terms.pity.empty() || terms.is_box;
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
    compare("bags", current_.bags, next_.bags, {});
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
  static toml::table fields_of(const economy::bag_terms& bag) {
    auto fields = as_written(bag);
    fields.erase("assets");
    return fields;
  }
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
        if constexpr (std::is_same_v<typename Map::mapped_type, economy::table_terms>)
          compare_entries(teller, {}, terms);
        if constexpr (std::is_same_v<typename Map::mapped_type, economy::bag_terms>)
          compare_parts(teller, economy::bag_terms{}, terms, {});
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
    if (!before.initial && after.initial)
      std::ranges::find(told, "initial", &catalog_change::field)->text += ", for all who have never had any";
    const auto is_lost = [](const economy::asset_terms& terms) {
      return terms.expires && terms.becomes.empty();
    };
    if (is_lost(before) || !is_lost(after)) return;
    auto& cause = *std::ranges::find_if(told, [&](const catalog_change& each) {
      return each.field.starts_with(before.expires ? "becomes" : "expires");
    });
    cause.text +=
        before.expires ? ", so players lose all that they have" : ", when players lose all that they have";
    cause.is_drastic = cause.destroys_goods = true;
  }

  /// A bag may have thousands of assets, so this names only those that come or go.
  static void compare_parts(const change_teller& teller, const economy::bag_terms& before,
                            const economy::bag_terms& after, std::span<catalog_change> /*told*/) {
    const auto tell = [&](std::string_view verb, const auto& some, const auto& others) {
      std::vector<std::string> only;
      std::ranges::set_difference(some, others, std::back_inserter(only));
      if (!only.empty()) teller.tell("changed", fmt::format("{} {}", verb, fmt::join(only, ", ")), "assets");
    };
    tell("now holds", after.assets, before.assets);
    tell("no longer holds", before.assets, after.assets);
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

  void compare_parts(const change_teller& teller, const economy::table_terms& before,
                     const economy::table_terms& after, std::span<catalog_change> /*told*/) const {
    compare_entries(teller, before, after);
  }

  /// What a new entry means to accounts that have drawn from its table.
  [[nodiscard]] std::string fate_in_box(const std::string& table, const std::string& entry) const {
    const auto& box = next_.lineage.tables.of(table);
    const auto* known = economy::find(current_.lineage.boxes, box);
    if (known == nullptr || !next_.lineage.boxes.contains(box)) return "";
    const auto& first = next_.lineage.boxes.at(box).of(entry);
    return known->by_id.contains(first) ? ", less what each account has drawn of " + first
                                        : ", also for accounts that have emptied the box";
  }

  void compare_entries(const change_teller& teller, const economy::table_terms& before,
                       const economy::table_terms& after) const {
    if (before.entries == after.entries && before.pity == after.pity && before.is_box == after.is_box) return;
    const bool is_exact = !economy::long_run_fault(before) && !economy::long_run_fault(after);
    const auto chances_of = is_exact ? economy::long_run_chances : economy::base_chances;
    const auto* kind = is_exact ? "long-run" : "base";
    auto old_chances = chances_of(before);
    for (const auto& [name, chance] : chances_of(after)) {
      const auto of_entry = teller.within("entries." + name, name);
      const auto fields = as_written(after.entries.at(name), after);
      if (const auto* old = economy::find(before.entries, name)) {
        of_entry.tell_fields(as_written(*old, before), fields);
        of_entry.tell_chance(old_chances[name], chance, kind);
      } else {
        of_entry.tell_added(
            fields, fmt::format(", {} odds {}{}", kind, percent(chance), fate_in_box(teller.id(), name)));
      }
    }
    for (const auto& [name, entry] : before.entries) {
      if (!after.entries.contains(name))
        teller.within("entries." + name, name).tell_removed(as_written(entry, before));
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
    json += fmt::format(R"(,"needs_yes":{}}})", each.is_drastic);
  }
  return escape_controls('[' + json + ']');
}

}  // namespace bursar::codec
