#include <fmt/format.h>

#include "codec/catalog/sections.hpp"
#include "economy/draws/boxes.hpp"
#include "economy/draws/chances.hpp"

namespace bursar::codec {
namespace {

using economy::catalog;

constexpr std::size_t max_entries = 10'000;
// Together they bound the size of a result.
constexpr std::size_t max_tables_drawn = 8;
constexpr std::size_t max_assets_drawn = 16;

economy::unit_range read_range(const toml_value& value) {
  if (!value.node().is_array()) return {value.integer(1, max_amount), value.integer(1, max_amount)};
  const auto ends = value.elements();
  if (ends.size() != 2) value.reject("a range has two ends, such as [1, 5]");
  const economy::unit_range range{ends[0].integer(0, max_amount), ends[1].integer(1, max_amount)};
  if (range.low > range.high) value.reject("a range has its lower end first");
  return range;
}

economy::table_entry read_entry(const toml_value& table, const catalog& known) {
  table.allow_only({"weight", "count", "grants", "table"});
  economy::table_entry entry;
  const bool has_count = table.optional("count").has_value();
  table.with_required(has_count ? "count" : "weight", [&](const toml_value& weight) {
    entry.weight = weight.integer(1, max_amount);
    if (has_count && table.optional("weight"))
      table.required("weight").reject("an entry of a box has a count in place of a weight");
  });
  table.with("table", [&](const toml_value& inner) { entry.table = read_id(inner); });
  table.with("grants", [&](const toml_value& grants) {
    grants.with_each([&](const std::string& asset, const toml_value& value) {
      require_asset(asset, value, known);
      entry.grants[asset] = read_range(value);
    });
  });
  return entry;
}

economy::pity_rule read_rule(const toml_value& table, const std::string& id,
                             const std::vector<economy::pity_rule>& earlier) {
  table.allow_only({"entry", "hard", "soft", "ramp", "counter", "also"});
  const auto entry = table.required("entry");
  economy::pity_rule rule{.entry = entry.text(), .hard = table.required("hard").integer(1, max_amount)};
  if (!earlier.empty() && earlier.front().entry == rule.entry) entry.reject("this entry has a rule already");
  if (table.optional("soft") || table.optional("ramp")) {
    rule.soft = table.required("soft").integer(1, max_amount);
    if (rule.soft > rule.hard) table.required("soft").reject("must not be past hard");
    rule.ramp = table.required("ramp").integer(1, max_amount);
  }
  table.with("also", [&](const toml_value& also) {
    rule.also = read_ids(also, max_entries, [&](const std::string& name, const toml_value& element) {
      if (name == rule.entry) element.reject("this is the rule's own entry");
    });
  });
  const auto counter = table.optional("counter");
  rule.counter = counter ? read_id(*counter) : economy::own_counter(id, rule.entry);
  if (rule.counter.size() > economy::max_id_bytes)
    table.reject("needs a counter, since the table's id and the entry's are too long to name one");
  if (!earlier.empty() && earlier.front().counter == rule.counter)
    counter.value_or(table).reject("the table's other rule has this counter");
  return rule;
}

/// A table's entries may come from one file, and its rules from another.
class table_reader {
 public:
  table_reader(std::string id, toml_place place) : id_(std::move(id)), place_(place) {}

  void add(const toml_value& table, const catalog& known, former_ids& renames) {
    table.allow_only({"entries", "pity", "was"});
    table.with("entries", [&](const toml_value& entries) {
      entries.with_each([&](const std::string& name, const toml_value& value) {
        check_id(name, value);
        const auto [added, is_new] = entries_.try_emplace(name, entry_as_read{{}, value.place()});
        if (!is_new) value.reject(declared_twice);
        added->second.terms = read_entry(value, known);
        added->second.has_count = value.optional("count").has_value();
      });
    });
    table.with("pity", [&](const toml_value& pity) { add_rules(pity); });
    if (auto was = renames.read(table); was && std::exchange(terms_.was, was))
      table.required("was").reject(declared_twice);
  }

  economy::table_terms finish() {
    terms_.entries.reserve(entries_.size());
    // The fewer are more likely the mistake.
    const auto has_count = [](const auto& each) { return each.second.has_count; };
    terms_.is_box =
        !entries_.empty() && 2 * std::ranges::count_if(entries_, has_count) >= std::ssize(entries_);
    for (auto& [name, each] : std::exchange(entries_, {})) {
      entry_places_.push_back(each.place);
      const bool did_fit = terms_.total_weight <= max_amount;
      const bool is_odd = each.has_count != terms_.is_box && each.terms.weight != 0;
      terms_.total_weight = std::min(terms_.total_weight + each.terms.weight, max_amount + 1);
      terms_.entries.emplace_hint(terms_.entries.end(), name, std::move(each.terms));
      if (is_odd)
        report(terms_, name, "either every entry has a weight or, in a box, every entry has a count");
      if (did_fit && terms_.total_weight > max_amount)
        report(terms_, name,
               fmt::format("the {} add up past {}", terms_.is_box ? "counts" : "weights", max_amount));
    }
    if (const auto fault = terms_.is_box ? economy::box_size_fault(terms_.entries) : std::nullopt)
      place_.report("tables." + id_, *fault);
    if (terms_.entries.empty() || terms_.entries.size() > max_entries)
      place_.report("tables." + id_, "must have 1 to 10000 entries");
    for (std::size_t rule = 0; rule < terms_.pity.size() && !terms_.entries.empty(); ++rule) {
      if (const auto& entry = terms_.pity[rule].entry; !terms_.entries.contains(entry)) {
        rule_places_[rule].entry.report(fmt::format("tables.{}.pity.entry", id_),
                                        "unknown entry " + economy::in_quotes(entry));
      } else if (terms_.is_box) {
        report_of_rule(rule, "a box has no pity, since each prize comes before it is empty");
      } else if (rule + 1 == terms_.entries.size()) {
        report_of_rule(rule, "a table needs an entry that has no rule");
      }
      for (const auto& entry : terms_.pity[rule].also) {
        if (terms_.entries.contains(entry)) continue;
        rule_places_[rule].also.report(fmt::format("tables.{}.pity.also", id_),
                                       "unknown entry " + economy::in_quotes(entry));
      }
    }
    return std::move(terms_);
  }

  /// Once it has finished, as `terms`.
  void report(const economy::table_terms& terms, const std::string& entry, std::string_view fault) const {
    entry_places_.at(terms.entries.index_of(terms.entries.find(entry)))
        .report(fmt::format("tables.{}.entries.{}", id_, entry), fault);
  }

  void report_of_rule(std::size_t rule, std::string_view fault) const {
    rule_places_.at(rule).whole.report(fmt::format("tables.{}.pity", id_), fault);
  }

 private:
  struct rule_place {
    toml_place whole;
    toml_place entry;
    toml_place also;
  };

  struct entry_as_read {
    economy::table_entry terms;
    toml_place place;
    bool has_count = false;
  };

  void add_rules(const toml_value& pity) {
    if (pity.node().is_table())
      pity.reject("must be a list: head each rule with two brackets, as [[...pity]]");
    if (!terms_.pity.empty()) pity.reject(declared_twice);
    for (const auto& rule : pity.elements()) {
      if (terms_.pity.size() == economy::max_pity_rules) rule.reject("a table has at most two rules");
      rule.attempt([&] {
        terms_.pity.push_back(read_rule(rule, id_, terms_.pity));
        rule_places_.push_back(
            {rule.place(), rule.required("entry").place(), rule.optional("also").value_or(rule).place()});
      });
    }
  }

  std::string id_;
  toml_place place_;
  economy::table_terms terms_;
  std::map<std::string, entry_as_read> entries_;
  std::vector<toml_place> entry_places_;
  std::vector<rule_place> rule_places_;
};

using table_readers = std::map<std::string, table_reader>;

/// Follows each table to those that it leads to, and gives it its `most_items`.
class nesting {
 public:
  nesting(const table_readers& readers, catalog& terms) : readers_(readers), terms_(terms) {}

  /// The most that one draw involves. It leaves out each entry with a fault.
  struct reach {
    std::size_t depth = 1;
    std::size_t assets = 0;
  };

  reach follow(const std::string& id) {
    if (const auto* known = economy::find(followed_, id)) return *known;
    auto& table = terms_.tables.at(id);
    path_.push_back(id);
    reach most;
    for (auto& [name, entry] : table.entries) {
      if (const auto fault = add(entry, most, table)) {
        readers_.at(id).report(table, name, *fault);
        entry.table.clear();
      }
    }
    path_.pop_back();
    check_counters(id);
    return followed_[id] = most;
  }

 private:
  static constexpr const char* too_deep = "one draw goes through at most 8 tables";

  economy::fault add(const economy::table_entry& entry, reach& most, economy::table_terms& table) {
    if (auto fault = entry.table.empty() ? std::nullopt : inner_fault(entry.table)) return fault;
    const auto inner = entry.table.empty() ? reach{0, 0} : follow(entry.table);
    const reach own{inner.depth + 1, inner.assets + entry.grants.size()};
    if (own.depth > max_tables_drawn) return too_deep;
    if (own.assets > max_assets_drawn) return "one draw grants at most 16 assets";
    auto items = entry.table.empty() ? 0 : terms_.tables.at(entry.table).most_items;
    for (const auto& [asset, range] : entry.grants) items += terms_.is_unique(asset) ? range.high : 0;
    if (items > economy::max_items_made) return "may make more than the 1000 items that a request can";
    most = {std::max(most.depth, own.depth), std::max(most.assets, own.assets)};
    table.most_items = std::max(table.most_items, items);
    return std::nullopt;
  }

  [[nodiscard]] economy::fault inner_fault(const std::string& id) const {
    if (!terms_.tables.contains(id)) return fmt::format("undeclared table {}", economy::in_quotes(id));
    // Only a roll could say whether it would run out.
    if (terms_.tables.at(id).is_box)
      return fmt::format("{} is a box, which only an offer or a reward can draw from",
                         economy::in_quotes(id));
    if (const auto again = std::ranges::find(path_, id); again != path_.end())
      return fmt::format("a table can't reach itself: {} -> {}", fmt::join(again, path_.end(), " -> "), id);
    return path_.size() == max_tables_drawn ? too_deep : economy::fault{};
  }

  /// One draw would count twice on a counter that a table shares with one that it leads to.
  void check_counters(const std::string& id) {
    const auto& rules = terms_.tables.at(id).pity;
    if (rules.empty()) return;
    std::set<std::string_view> seen;
    for (std::vector<std::string> left{id}; !left.empty();) {
      const auto& outer = terms_.tables.at(left.back());
      left.pop_back();
      for (const auto& [name, entry] : outer.entries) {
        if (!entry.table.empty() && seen.insert(entry.table).second) left.push_back(entry.table);
      }
    }
    for (const auto inner : seen) {
      for (const auto& rule : terms_.tables.at(std::string{inner}).pity) {
        if (std::ranges::count(rules, rule.counter, &economy::pity_rule::counter) == 0) continue;
        return readers_.at(id).report_of_rule(
            0, fmt::format("it leads to table {}, so they can't share the counter {}",
                           economy::in_quotes(inner), economy::in_quotes(rule.counter)));
      }
    }
  }

  const table_readers& readers_;
  catalog& terms_;
  std::vector<std::string> path_;
  std::map<std::string, reach> followed_;
};

}  // namespace

void read_tables(const catalog_parts& parts, catalog& into) {
  table_readers readers;
  former_ids renames;
  for_each_id(parts, "tables", into, [&](const std::string& id, const toml_value& table) {
    readers.try_emplace(id, id, table.place()).first->second.add(table, into, renames);
  });
  for (auto& [id, reader] : readers) into.tables[id] = reader.finish();
  renames.check(into.tables);
  nesting paths{readers, into};
  for (const auto& [id, table] : into.tables) paths.follow(id);
}

}  // namespace bursar::codec
