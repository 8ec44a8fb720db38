#include <fmt/format.h>

#include "codec/catalog/sections.hpp"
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
  table.allow_only({"weight", "grants", "table"});
  economy::table_entry entry{table.required("weight").integer(1, max_amount)};
  if (const auto inner = table.optional("table")) entry.table = read_id(*inner);
  for (const auto& [asset, value] : section(table, "grants")) {
    require_asset(asset, value, known);
    entry.grants[asset] = read_range(value);
  }
  return entry;
}

economy::pity_rule read_rule(const toml_value& table, const std::string& id,
                             const economy::table_terms& known) {
  table.allow_only({"entry", "hard", "soft", "ramp", "counter"});
  const auto entry = table.required("entry");
  economy::pity_rule rule{.entry = entry.text(), .hard = table.required("hard").integer(1, max_amount)};
  if (!known.entries.contains(rule.entry))
    entry.reject(fmt::format("unknown entry {}", economy::in_quotes(rule.entry)));
  if (has_rule(known, rule.entry)) entry.reject("this entry has a rule already");
  if (table.optional("soft") || table.optional("ramp")) {
    rule.soft = table.required("soft").integer(1, max_amount);
    if (rule.soft > rule.hard) table.required("soft").reject("must not be past hard");
    rule.ramp = table.required("ramp").integer(1, max_amount);
  }
  const auto counter = table.optional("counter");
  rule.counter = counter ? read_id(*counter) : id + '.' + rule.entry;
  if (rule.counter.size() > economy::max_id_bytes)
    table.reject("needs a counter, since the table's id and the entry's are too long to name one");
  if (!known.pity.empty() && known.pity.front().counter == rule.counter)
    counter.value_or(table).reject("the table's other rule has this counter");
  return rule;
}

economy::table_terms read_table(const toml_value& table, const std::string& id, const catalog& known) {
  table.allow_only({"entries", "pity"});
  economy::table_terms terms;
  for (const auto& [name, value] : section(table, "entries")) {
    terms.total_weight += (terms.entries[name] = read_entry(value, known)).weight;
    if (terms.total_weight > max_amount) value.reject(fmt::format("the weights add up past {}", max_amount));
  }
  if (terms.entries.empty() || terms.entries.size() > max_entries)
    table.reject("must have 1 to 10000 entries");
  const auto pity = table.optional("pity");
  if (!pity) return terms;
  if (pity->node().is_table())
    pity->reject("must be a list: head each rule with two brackets, as [[...pity]]");
  for (const auto& rule : pity->elements()) {
    if (terms.pity.size() == economy::max_pity_rules) rule.reject("a table has at most two rules");
    terms.pity.push_back(read_rule(rule, id, terms));
    if (terms.pity.size() == terms.entries.size()) rule.reject("a table needs an entry that has no rule");
  }
  return terms;
}

/// Follows each table to those that it leads to, and gives it its `most_items`.
class nesting {
 public:
  nesting(const catalog_document& file, catalog& terms) : file_(file), terms_(terms) {}

  /// The most that one draw involves.
  struct reach {
    std::size_t depth = 1;
    std::size_t assets = 0;
  };

  reach follow(const std::string& id) {
    if (const auto* known = economy::find(followed_, id)) return *known;
    auto& table = terms_.tables.at(id);
    path_.push_back(id);
    reach most;
    for (const auto& [name, entry] : table.entries) {
      const field place{file_, id, &name};
      const auto inner = entry.table.empty() ? reach{0, 0} : follow_inner(entry.table, place);
      most = {std::max(most.depth, inner.depth + 1),
              std::max(most.assets, inner.assets + entry.grants.size())};
      if (most.depth > max_tables_drawn) place.reject(too_deep);
      if (most.assets > max_assets_drawn) place.reject("one draw grants at most 16 assets");
      auto items = entry.table.empty() ? 0 : terms_.tables.at(entry.table).most_items;
      for (const auto& [asset, range] : entry.grants) items += terms_.is_unique(asset) ? range.high : 0;
      if (items > economy::max_items_made)
        place.reject("may make more than the 1000 items that a request can");
      table.most_items = std::max(table.most_items, items);
    }
    path_.pop_back();
    check_counters(id);
    return followed_[id] = most;
  }

 private:
  /// An entry of a table or, without one, its `pity`. Only a fault needs its line.
  struct field {
    const catalog_document& file;
    const std::string& table;
    const std::string* entry = nullptr;

    void reject(std::string_view fault) const {
      file.for_each("tables", [&](const std::string& id, const toml_value& found) {
        if (id == table)
          (entry != nullptr ? found.required("entries").required(*entry) : found.required("pity"))
              .reject(fault);
      });
    }
  };

  static constexpr std::string_view too_deep = "one draw goes through at most 8 tables";

  reach follow_inner(const std::string& id, const field& entry) {
    if (!terms_.tables.contains(id)) entry.reject(fmt::format("undeclared table {}", economy::in_quotes(id)));
    if (const auto again = std::ranges::find(path_, id); again != path_.end())
      entry.reject(
          fmt::format("a table can't reach itself: {} -> {}", fmt::join(again, path_.end(), " -> "), id));
    if (path_.size() == max_tables_drawn) entry.reject(too_deep);
    return follow(id);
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
        field{file_, id}.reject(fmt::format("it leads to table {}, so they can't share the counter {}",
                                            economy::in_quotes(inner), economy::in_quotes(rule.counter)));
      }
    }
  }

  const catalog_document& file_;
  catalog& terms_;
  std::vector<std::string> path_;
  std::map<std::string, reach> followed_;
};

}  // namespace

void read_tables(const catalog_document& file, catalog& into) {
  file.for_each("tables",
                [&](const auto& id, const auto& table) { into.tables[id] = read_table(table, id, into); });
  nesting paths{file, into};
  for (const auto& [id, table] : into.tables) paths.follow(id);
}

}  // namespace bursar::codec
