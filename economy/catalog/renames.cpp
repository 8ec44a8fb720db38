#include "economy/catalog/renames.hpp"

#include <fmt/format.h>

#include "economy/checksum.hpp"
#include "economy/draws/boxes.hpp"

namespace bursar::economy {
namespace {

using fault_list = std::vector<std::string>;

bool is_renamed(const auto& terms) {
  return terms.was && !terms.was->empty();
}

bool starts_afresh(const auto& terms) {
  return terms.was && terms.was->empty();
}

/// Whether this version brings the rename, and doesn't just repeat an earlier one's `was`.
bool is_newly_renamed(const std::string& id, const auto& terms, const auto& current,
                      const first_ids& firsts) {
  return is_renamed(terms) && !current.contains(id) && firsts.of(*terms.was) != firsts.of(id);
}

void add_first_ids(const auto& current, const auto& next, first_ids& firsts) {
  for (const auto& [id, terms] : next) {
    if (is_newly_renamed(id, terms, current, firsts)) firsts.by_id[id] = firsts.of(*terms.was);
  }
}

/// The count of an offer's limit, or of a pity rule.
struct kept_count {
  /// See `count_names::last_names`.
  std::string first_name;
  std::string name;
  /// In the current version. Empty if that has none.
  std::string current_name{};
  bool is_renamed = false;
  bool starts_afresh = false;
};

std::vector<kept_count> limits_in(const catalog& current, const catalog& next, const first_ids& firsts) {
  const auto earlier = earlier_ids(current.offers, next.offers, firsts);
  std::vector<kept_count> found;
  for (const auto& [id, offer] : next.offers) {
    if (!offer.limit) continue;
    const auto* old_id = find(earlier, id);
    const auto old = old_id != nullptr ? current.offers.at(*old_id).limit : std::nullopt;
    found.push_back({firsts.of(id), name_of_limit(id, offer.limit->counter),
                     old ? name_of_limit(*old_id, old->counter) : "", firsts.of(id) != id,
                     starts_afresh(offer)});
  }
  return found;
}

std::vector<kept_count> pity_in(const catalog& current, const catalog& next, const first_ids& firsts) {
  const auto earlier = earlier_ids(current.tables, next.tables, firsts);
  std::vector<kept_count> found;
  for (const auto& [id, table] : next.tables) {
    const auto* old_id = find(earlier, id);
    for (const auto& rule : table.pity) {
      const auto* old = old_id != nullptr ? earlier_rule(current.tables.at(*old_id), table, rule) : nullptr;
      found.push_back({own_counter(firsts.of(id), rule.entry), rule.counter,
                       old != nullptr ? old->counter : "", firsts.of(id) != id, starts_afresh(table)});
    }
  }
  return found;
}

void carry_counts(const std::vector<kept_count>& counts, count_names& names) {
  std::map<std::string, std::set<std::string>> taken_over;
  for (const auto& each : counts) {
    auto& others = taken_over[each.name];
    if (each.starts_afresh) continue;
    if (!each.current_name.empty()) {
      others.insert(each.current_name);
    } else if (const auto* last = find(names.last_names, each.first_name)) {
      others.insert(*last);
    } else if (each.is_renamed) {
      others.insert(each.first_name);
    }
    others.erase(each.name);
  }
  names.carry_over(taken_over);
  for (const auto& each : counts) {
    if (names.stored_as.contains(each.name) || each.is_renamed) {
      names.last_names[each.first_name] = each.name;
    } else {
      names.last_names.erase(each.first_name);
    }
  }
}

std::int64_t checksum_of_prize(const table_entry& entry, const lineage& past) {
  auto text = past.tables.of(entry.table);
  for (const auto& [asset, range] : entry.grants)
    text += fmt::format("\n{}\n{}\n{}", asset, range.low, range.high);
  return checksum_of(text);
}

/// A new entry that has the prize of one that any version has dropped goes on from what was drawn of that.
void add_box_entries(const catalog& next, lineage& past) {
  for (const auto& [id, box] : next.tables) {
    if (!box.is_box) continue;
    auto& firsts = past.boxes[past.tables.of(id)];
    auto& prizes = past.box_prizes[past.tables.of(id)];
    auto gone = prizes;
    for (const auto& [name, entry] : box.entries) gone.erase(firsts.of(name));
    std::multimap<std::int64_t, std::string> dropped;
    for (const auto& [first, prize] : gone) dropped.emplace(prize, first);
    for (const auto& [name, entry] : box.entries) {
      const auto prize = checksum_of_prize(entry, past);
      if (!firsts.by_id.contains(name)) {
        auto twin = dropped.extract(prize);
        firsts.by_id[name] = twin ? twin.mapped() : name;
      }
      prizes[firsts.of(name)] = prize;
    }
  }
}

void check_boxes(const catalog& next, fault_list& faults) {
  for (const auto& [id, table] : next.tables) {
    const auto* firsts = find(next.lineage.boxes, next.lineage.tables.of(id));
    if (firsts == nullptr) continue;
    auto found =
        table.is_box ? box_size_fault(firsts->by_id) : "was published as a box, and can't have weights";
    std::map<std::string_view, std::string_view> by_first;
    for (const auto& [name, entry] : table.entries) {
      if (const auto [other, is_new] = by_first.emplace(firsts->of(name), name); !is_new && !found)
        found = fmt::format("has both {} and {}, which were one entry", in_quotes(other->second),
                            in_quotes(name));
    }
    if (found)
      faults.push_back(fmt::format(R"(table {} {}: to start afresh, give it a new id and was = "")",
                                   in_quotes(id), *found));
  }
}

void check_renames(std::string_view kind, const auto& current, const auto& next, const first_ids& before,
                   const first_ids& after, fault_list& faults) {
  std::map<std::string_view, std::string_view> by_first;
  std::set<std::string_view> once_renamed;
  for (const auto& [id, first] : before.by_id) once_renamed.insert({id, first});
  for (const auto& [id, terms] : next) {
    const bool has_a_past = current.contains(id) || once_renamed.contains(id);
    if (is_renamed(terms) && has_a_past && before.of(id) != before.of(*terms.was)) {
      faults.push_back(
          fmt::format("{} {} has been published with counts of its own, so it can't take those of "
                      "{}: give it a new id, or remove its was",
                      kind, in_quotes(id), in_quotes(*terms.was)));
    } else if (const auto [other, is_new] = by_first.emplace(after.of(id), id); !is_new) {
      faults.push_back(
          fmt::format("{0}s {1} and {2} would both have the counts of what was once {3}: give one an id that "
                      "is new, and no was",
                      kind, in_quotes(other->second), in_quotes(id), in_quotes(after.of(id))));
    }
  }
}

void check_lines(const count_names& before, const count_names& after, fault_list& faults) {
  for (const auto& [name, stored] : after.stored_as) {
    if (stored == before.stored(name) || after.line_of(name).size() <= 1 + count_names::max_followed)
      continue;
    faults.push_back(
        fmt::format(R"(the count of {} would go on from over 256 others: start it afresh with was = "")",
                    in_quotes(name.substr(0, name.find(shared_limit_suffix)))));
  }
}

/// All of a deal that players can tell apart but its notes, with its tables by their first ids.
auto likeness(const deal_terms& deal, const lineage& past) {
  amounts draws;
  for (const auto& [table, times] : deal.draws) draws[past.tables.of(table)] = times;
  std::set<std::string> refills;
  for (const auto& box : deal.refills) refills.insert(past.tables.of(box));
  return std::tuple{deal.grants, std::move(draws), std::move(refills), deal.starts,
                    deal.ends,   deal.required,    deal.unless};
}

auto likeness(const offer_terms& offer, const lineage& past) {
  const auto limit = offer.limit.value_or(purchase_limit{});
  return std::tuple{offer.price, likeness(static_cast<const deal_terms&>(offer), past),
                    limit.count, limit.per,
                    offer.stock, offer.stock_per};
}

auto likeness(const reward_terms& reward, const lineage& past) {
  return std::tuple{likeness(static_cast<const deal_terms&>(reward), past), reward.every, reward.exclusive};
}

auto likeness(const table_terms& table, const lineage& past) {
  std::vector<std::tuple<std::string, amount, std::map<std::string, unit_range>, std::string>> entries;
  for (const auto& [id, entry] : table.entries)
    entries.emplace_back(id, entry.weight, entry.grants, past.tables.of(entry.table));
  std::vector<std::tuple<std::string, amount, amount, amount>> rules;
  for (const auto& rule : table.pity) rules.emplace_back(rule.entry, rule.hard, rule.soft, rule.ramp);
  return std::pair{std::move(entries), std::move(rules)};
}

// Whether `added` would lack a count that `dropped` keeps. The two are alike.

bool loses_a_count(const offer_terms& dropped, const offer_terms& added) {
  return dropped.stock || (dropped.limit && (dropped.limit->counter.empty() || dropped.limit != added.limit));
}

bool loses_a_count(const reward_terms& dropped, const reward_terms& /*added*/) {
  return !dropped.exclusive;
}

bool loses_a_count(const table_terms& dropped, const table_terms& added) {
  return dropped.pity != added.pity || dropped.is_box;
}

template <class Map>
void find_unmarked(std::string_view kind, const Map& current, const Map& next, const first_ids& firsts,
                   const lineage& past, fault_list& faults) {
  const auto earlier = earlier_ids(current, next, firsts);
  const auto later = earlier_ids(next, current, firsts);
  std::map<decltype(likeness(current.begin()->second, past)), const typename Map::value_type*> dropped;
  for (const auto& each : current) {
    if (!later.contains(each.first)) dropped.emplace(likeness(each.second, past), &each);
  }
  for (const auto& [id, terms] : next) {
    if (terms.was || earlier.contains(id)) continue;
    const auto* twin = find(dropped, likeness(terms, past));
    if (twin == nullptr || !loses_a_count((*twin)->second, terms)) continue;
    faults.push_back(fmt::format(
        R"({0} {1} has the terms of {2}, which is dropped: give it was = {2} to keep the players' counts, or was = "" to start afresh)",
        kind, in_quotes(id), in_quotes((*twin)->first)));
  }
}

}  // namespace

const pity_rule* earlier_rule(const table_terms& earlier, const table_terms& later, const pity_rule& rule) {
  const auto same = std::ranges::find(earlier.pity, rule.entry, &pity_rule::entry);
  if (same != earlier.pity.end()) return &*same;
  // Its entry may have been renamed.
  const auto place = static_cast<std::size_t>(&rule - later.pity.data());
  const bool is_gone = place < earlier.pity.size() && !later.entries.contains(earlier.pity[place].entry);
  return is_gone ? &earlier.pity[place] : nullptr;
}

lineage lineage_after(const catalog& current, const catalog& next) {
  auto past = current.lineage;
  add_first_ids(current.offers, next.offers, past.offers);
  add_first_ids(current.rewards, next.rewards, past.rewards);
  add_first_ids(current.tables, next.tables, past.tables);
  carry_counts(limits_in(current, next, past.offers), past.limits);
  carry_counts(pity_in(current, next, past.tables), past.pity);
  add_box_entries(next, past);
  return past;
}

std::vector<std::string> rename_faults(const catalog& current, const catalog& next) {
  const auto& before = current.lineage;
  const auto& after = next.lineage;
  fault_list faults;
  check_renames("offer", current.offers, next.offers, before.offers, after.offers, faults);
  check_renames("reward", current.rewards, next.rewards, before.rewards, after.rewards, faults);
  check_renames("table", current.tables, next.tables, before.tables, after.tables, faults);
  check_lines(before.limits, after.limits, faults);
  check_lines(before.pity, after.pity, faults);
  check_boxes(next, faults);
  return faults;
}

std::vector<std::string> unmarked_renames(const catalog& current, const catalog& next) {
  const auto& past = next.lineage;
  fault_list faults;
  find_unmarked("offer", current.offers, next.offers, past.offers, past, faults);
  find_unmarked("reward", current.rewards, next.rewards, past.rewards, past, faults);
  find_unmarked("table", current.tables, next.tables, past.tables, past, faults);
  return faults;
}

unknown_old_ids::unknown_old_ids(const catalog& current, const catalog& next) {
  // A new world starts from the files of an old one.
  if (current.version == 0) return;
  const auto add = [](const auto& before, const auto& after, const first_ids& firsts, old_ids& into) {
    for (const auto& [id, terms] : after) {
      if (is_newly_renamed(id, terms, before, firsts)) into[id] = *terms.was;
    }
  };
  add(current.offers, next.offers, current.lineage.offers, offers_);
  add(current.rewards, next.rewards, current.lineage.rewards, rewards_);
  add(current.tables, next.tables, current.lineage.tables, tables_);
  see(current);
}

void unknown_old_ids::see(const catalog& earlier) {
  std::erase_if(offers_, [&](const auto& each) { return earlier.offers.contains(each.second); });
  std::erase_if(rewards_, [&](const auto& each) { return earlier.rewards.contains(each.second); });
  std::erase_if(tables_, [&](const auto& each) { return earlier.tables.contains(each.second); });
}

std::vector<std::string> unknown_old_ids::faults() const {
  fault_list faults;
  for (const auto& [kind, ids] : {std::pair{"offer", &offers_}, {"reward", &rewards_}, {"table", &tables_}}) {
    for (const auto& [id, was] : *ids) {
      faults.push_back(fmt::format(
          R"({0} {1} has was = {2}, but no version has had that {0}: correct it, or write was = "")", kind,
          in_quotes(id), in_quotes(was)));
    }
  }
  return faults;
}

}  // namespace bursar::economy
