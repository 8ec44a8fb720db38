#include "economy/draws/roll.hpp"

#include "economy/account_view.hpp"
#include "economy/draws/boxes.hpp"
#include "economy/draws/chances.hpp"
#include "economy/draws/dice.hpp"
#include "economy/ensure.hpp"

namespace bursar::economy {
namespace {

/// One number says whether a rule's entry comes. If none does, another picks among the rest, by their ids.
auto pick_entry(const table_terms& table, const table_summary& summary, by_rule counts, dice& cast) {
  if (!table.pity.empty()) {
    const auto weights = pity_weights(table, counts);
    auto point = cast.below(table.total_weight);
    for (std::size_t rule = 0; rule < table.pity.size(); ++rule) {
      if ((point -= weights.at(rule)) < 0) return table.entries.find(table.pity[rule].entry);
    }
  }
  const auto& weights = summary.running_weights;
  return table.entries.begin() +
         (std::ranges::upper_bound(weights, cast.below(plain_weight(table))) - weights.begin());
}

class roller {
 public:
  roller(const catalog& terms, const std::string& secret, const std::string& account, draw_counts& counts)
      : terms_(terms), secret_(secret), account_(account), counts_(counts) {}

  void roll_table(const std::string& id, draw& into) {
    const auto& table = terms_.tables.at(id);
    dice cast{secret_, account_, id, counts_.draws(id)++};
    const auto picked = table.is_box ? take_from_box(id, table, cast) : pick_with_pity(id, table, cast, into);
    if (picked == table.entries.end()) return;
    const auto& [name, entry] = *picked;
    into.entries.push_back(name);
    for (const auto& [asset, range] : entry.grants) {
      if (const auto units = range.low + cast.below(range.high - range.low + 1); units != 0)
        add_capped(into.grants[asset], units);
    }
    if (!entry.table.empty()) roll_table(entry.table, into);
  }

 private:
  using entry_place = decltype(table_terms::entries)::const_iterator;

  entry_place pick_with_pity(const std::string& id, const table_terms& table, dice& cast, draw& into) {
    by_rule before{};
    for (std::size_t rule = 0; rule < table.pity.size(); ++rule) {
      const auto& counter = table.pity[rule].counter;
      into.pity[counter] = before.at(rule) = counts_.pity(id, counter)++;
    }
    const auto picked = pick_entry(table, terms_.index.tables.at(id), before, cast);
    ensure(picked != table.entries.end(), "a table's weights don't add up");
    for (const auto& rule : table.pity) {
      if (rule.restarts_at(picked->first)) counts_.pity(id, rule.counter) = 0;
    }
    return picked;
  }

  /// One number picks among what is left, by the entries' ids.
  entry_place take_from_box(const std::string& id, const table_terms& box, dice& cast) {
    auto& drawn = counts_.drawn_from(id);
    auto& left = boxes_[id];
    if (left.empty()) left = contents_of(id, drawn, terms_);
    const auto all = count_left(left);
    if (all == 0) return box.entries.end();
    std::size_t place = 0;
    for (auto point = cast.below(all); (point -= left[place]) >= 0;) ++place;
    --left[place];
    const auto picked = box.entries.nth(place);
    ++drawn[entry_names(id, terms_).of(picked->first)];
    return picked;
  }

  const catalog& terms_;
  const std::string& secret_;
  const std::string& account_;
  draw_counts& counts_;
  std::map<std::string, box_contents> boxes_;
};

}  // namespace

draw_counts::draw_counts(const account_view& account, const catalog& terms)
    : draw_counts([&](const std::string& table) { return account.find_mark<marks::draws>(table); },
                  [&] { return account.all_marks<marks::draws>(); }, terms) {}

amount& draw_counts::pity(const std::string& table, const std::string& counter) {
  const auto& stored = names_.stored(counter);
  auto& own = open(table).pity;
  if (const auto found = own.find(stored); found != own.end()) return found->second;
  const auto count = pity(counter);
  erase_count(stored);
  return own[stored] = count;
}

amount draw_counts::pity(const std::string& counter) const {
  if (const auto own = find_count(names_.stored(counter))) return own->second;
  amount highest = 0;
  names_.walk_back(names_.stored(counter), [&](const std::string& earlier) {
    const auto found = find_count(earlier);
    if (found) highest = std::max(highest, found->second);
    return !found;
  });
  return highest;
}

void draw_counts::forget(const std::string& counter) {
  erase_count(names_.stored(counter));
  // Other counters may follow the same ones, so those stay. No table has this name.
  if (pity(counter) != 0) pity("#reset", counter) = 0;
}

std::optional<std::pair<std::string, amount>> draw_counts::find_count(const std::string& stored) const {
  auto tables = all_();
  for (const auto& [table, kept] : opened_) tables[table] = &kept;
  for (const auto& [table, kept] : tables) {
    if (const auto* count = find(kept->pity, stored)) return std::pair{table, *count};
  }
  return std::nullopt;
}

void draw_counts::erase_count(const std::string& stored) {
  if (const auto found = find_count(stored)) open(found->first).pity.erase(stored);
}

std::vector<mark_record> draw_counts::changes(timestamp now) const {
  std::vector<mark_record> records;
  records.reserve(opened_.size());
  for (const auto& [table, kept] : opened_)
    records.push_back(
        put_mark(table, marks::draws{.made = kept.made, .at = now, .pity = kept.pity, .drawn = kept.drawn}));
  return records;
}

marks::draws& draw_counts::open(const std::string& table) {
  const auto [place, is_new] = opened_.try_emplace(table);
  if (const auto* before = is_new ? one_(table) : nullptr) place->second = *before;
  return place->second;
}

void refill(const deal_terms& deal, draw_counts& counts) {
  for (const auto& box : deal.refills) counts.drawn_from(box).clear();
}

std::vector<draw> roll(const amounts& draws, amount quantity, const catalog& terms, const std::string& secret,
                       const std::string& account, draw_counts& counts) {
  std::vector<draw> made;
  roller rolls{terms, secret, account, counts};
  for (const auto& [table, times] : draws) {
    made.reserve(made.size() + static_cast<std::size_t>(times * quantity));
    for (amount time = 0; time < times * quantity; ++time)
      rolls.roll_table(table, made.emplace_back(draw{table}));
  }
  return made;
}

}  // namespace bursar::economy
