#include "economy/catalog/box_rounds.hpp"

#include "economy/draws/prizes.hpp"

namespace bursar::economy {
namespace {

/// Bounds the work of a check, by the entries of each box in each round.
constexpr std::size_t max_entries_in_rounds = 2'000'000;
/// A smaller box counts as so many, since its round takes memory too.
constexpr std::size_t min_entries_counted = 20;

/// The first that the deal draws from, or null.
const std::string* find_box(const deal_terms& deal, const catalog& terms) {
  for (const auto& [id, times] : deal.draws) {
    if (terms.tables.at(id).is_box) return &id;
  }
  return nullptr;
}

bool refills_its_boxes(const deal_terms& deal, const catalog& terms) {
  return std::ranges::all_of(deal.draws, [&](const auto& drawn) {
    return !terms.tables.at(drawn.first).is_box || std::ranges::binary_search(deal.refills, drawn.first);
  });
}

/// How often `drawer` can be bought once `refiller` has been.
amount turns_after(const offer_terms& refiller, const deal_terms& drawer, const catalog& terms) {
  auto turns = max_amount;
  for (const auto& [id, times] : drawer.draws) {
    const auto& table = terms.tables.at(id);
    if (!table.is_box) continue;
    if (!std::ranges::binary_search(refiller.refills, id)) return 0;
    turns = std::min(turns, (table.total_weight - amount_in(refiller.draws, id)) / times);
  }
  return turns;
}

offer_terms with_turns_of(offer_terms round, const offer_terms& drawer, amount turns) {
  round.overflows = (round.overflows || round.grants.empty()) && (drawer.overflows || drawer.grants.empty());
  for (const auto& [sums, each] : {std::pair{&round.price, &drawer.price},
                                   {&round.grants, &drawer.grants},
                                   {&round.draws, &drawer.draws}}) {
    for (const auto& [name, units] : *each) add_capped((*sums)[name], capped_product(units, turns));
  }
  round.unless.insert(drawer.unless.begin(), drawer.unless.end());
  round.starts = std::max(round.starts, drawer.starts);
  if (drawer.ends) round.ends = std::min(round.ends.value_or(never), *drawer.ends);
  round.profitable = round.profitable || drawer.profitable;
  return round;
}

class round_list {
 public:
  explicit round_list(const catalog& terms) : terms_(terms) {}

  /// False once there are too many.
  bool add(std::string name, offer_terms round) {
    if (round.starts && round.ends && round.ends <= round.starts) return ++entries_ <= max_entries_in_rounds;
    round.overflows = round.overflows || round.grants.empty();
    for (const auto& [id, times] : std::exchange(round.draws, {})) {
      const auto& table = terms_.tables.at(id);
      if (!table.is_box) {
        round.draws[id] = times;
        continue;
      }
      entries_ += std::max(table.entries.size(), min_entries_counted);
      for (const auto& [asset, units] : least_from_box(id, times, terms_))
        add_capped(round.grants[asset], units);
    }
    rounds.emplace_back(std::move(name), std::move(round));
    return entries_ <= max_entries_in_rounds;
  }

  made_up_offers rounds;

 private:
  const catalog& terms_;
  std::size_t entries_ = 0;
};

}  // namespace

bool draws_from_a_box(const deal_terms& deal, const catalog& terms) {
  return find_box(deal, terms) != nullptr;
}

std::optional<made_up_offers> rounds_of_boxes(const offer_list& on_sale, const catalog& terms) {
  std::map<std::string, offer_list> drawers;
  for (const auto* each : on_sale) {
    if (each->second.is_limited() || !each->second.refills.empty()) continue;
    if (const auto* box = find_box(each->second, terms)) drawers[*box].push_back(each);
  }
  round_list found{terms};
  for (const auto* each : on_sale) {
    const auto& [id, refiller] = *each;
    if (refiller.is_limited() || refiller.refills.empty() || !refills_its_boxes(refiller, terms)) continue;
    if (draws_from_a_box(refiller, terms) && !found.add(id, refiller)) return std::nullopt;
    for (const auto& box : refiller.refills) {
      for (const auto* drawer : drawers[box]) {
        const auto turns = turns_after(refiller, drawer->second, terms);
        if (turns > 0 &&
            !found.add(id + " + " + drawer->first, with_turns_of(refiller, drawer->second, turns)))
          return std::nullopt;
      }
    }
  }
  return std::move(found.rounds);
}

}  // namespace bursar::economy
