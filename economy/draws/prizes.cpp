#include "economy/draws/prizes.hpp"

namespace bursar::economy {
namespace {

using by_table = std::map<std::string, amounts>;

/// `counts` says how many prizes there are of each size.
amount sum_of_first(amount wanted, const auto& counts) {
  amount sum = 0;
  for (const auto& [units, count] : counts) {
    add_capped(sum, capped_product(units, std::min(count, wanted)));
    wanted -= std::min(count, wanted);
  }
  return sum;
}

class prize_count {
 public:
  prize_count(const catalog& terms, const asset_test& may_overflow, const prize_measure& measure)
      : terms_(terms), may_overflow_(may_overflow), measure_(measure) {}

  const amounts& most_of_one_draw(const std::string& table) {
    if (const auto* most = find(known_, table)) return *most;
    amounts most;
    std::set<std::string_view> inner_tables;
    for (const auto& [name, entry] : terms_.tables.at(table).entries) {
      for (const auto& [key, units] : most_of(entry, inner_tables.insert(entry.table).second))
        most[key] = std::max(most[key], units);
    }
    return known_[table] = std::move(most);
  }

  /// Each prize comes only as often as it is left.
  amounts most_from_box(const table_terms& box, const box_contents& left, amount draws) {
    std::map<std::string, std::map<amount, amount, std::greater<>>> counts_by_size;
    for (auto count = left.begin(); const auto& [name, entry] : box.entries) {
      for (const auto& [key, units] : *count != 0 ? most_of(entry, true) : amounts{})
        counts_by_size[key][units] += *count;
      ++count;
    }
    amounts most;
    for (const auto& [key, counts] : counts_by_size) most[key] = sum_of_first(draws, counts);
    return most;
  }

 private:
  /// Unless it is `whole`, it leaves out the names that only the entry's table has.
  amounts most_of(const table_entry& entry, bool whole) {
    amounts own;
    for (const auto& [asset, range] : entry.grants) {
      measure_(asset, range.high, own);
      for (const auto& [becomes, rate] : terms_.terms_of(asset).overflow_into) {
        if (may_overflow_(asset)) measure_(becomes, capped_product(rate, range.high), own);
      }
    }
    if (entry.table.empty()) return own;
    const auto& inner = most_of_one_draw(entry.table);
    for (auto& [key, units] : own) add_capped(units, amount_in(inner, key));
    if (whole) own.insert(inner.begin(), inner.end());
    return own;
  }

  const catalog& terms_;
  const asset_test& may_overflow_;
  const prize_measure& measure_;
  by_table known_;
};

const amounts& least_of_one_draw(const std::string& table, const catalog& terms, by_table& known);

amounts least_of_entry(const table_entry& entry, const catalog& terms, by_table& known) {
  auto prize = entry.table.empty() ? amounts{} : least_of_one_draw(entry.table, terms, known);
  for (const auto& [asset, range] : entry.grants) add_capped(prize[asset], range.low);
  return prize;
}

const amounts& least_of_one_draw(const std::string& table, const catalog& terms, by_table& known) {
  if (const auto* least = find(known, table)) return *least;
  std::optional<amounts> least;
  for (const auto& [name, entry] : terms.tables.at(table).entries) {
    auto prize = least_of_entry(entry, terms, known);
    if (!least) least = prize;
    for (auto& [asset, units] : *least) units = std::min(units, prize[asset]);
  }
  return known[table] = without_zeros(least.value_or(amounts{}));
}

}  // namespace

bool draw_plan::has_table_that(bool table_summary::*is_so, const catalog& terms) const {
  return std::ranges::any_of(draws,
                             [&](const auto& each) { return terms.index.tables.at(each.first).*is_so; });
}

draw_plan plan_draws(const deal_terms& deal, amount quantity, const account_view& account,
                     const catalog& terms) {
  draw_plan plan{deal.draws};
  for (auto& [table, times] : plan.draws) {
    times = capped_product(times, quantity);
    if (terms.tables.at(table).is_box && !std::ranges::binary_search(deal.refills, table))
      plan.left[table] = contents_of(table, drawn_from(table, account, terms), terms);
  }
  return plan;
}

amounts most_counted(const draw_plan& plan, const catalog& terms, const asset_test& may_overflow,
                     const prize_measure& measure) {
  prize_count count{terms, may_overflow, measure};
  amounts most;
  for (const auto& [id, times] : plan.draws) {
    if (const auto& table = terms.tables.at(id); table.is_box) {
      const auto* left = find(plan.left, id);
      for (const auto& [key, units] :
           count.most_from_box(table, left != nullptr ? *left : contents_of(id, {}, terms), times))
        add_capped(most[key], units);
      continue;
    }
    for (const auto& [key, units] : count.most_of_one_draw(id))
      add_capped(most[key], capped_product(units, times));
  }
  return most;
}

amounts most_drawn(const draw_plan& plan, const catalog& terms, const asset_test& may_overflow) {
  return most_counted(plan, terms, may_overflow, [](const std::string& asset, amount units, amounts& sums) {
    add_capped(sums[asset], units);
  });
}

amounts most_rolled(const draw_plan& plan, const catalog& terms) {
  return most_drawn(plan, terms, [](const std::string& /*asset*/) { return false; });
}

asset_test past_room(const draw_plan& plan, const catalog& terms, room_by_asset room) {
  return [rolled = most_rolled(plan, terms), room = std::move(room)](const std::string& asset) {
    return amount_in(rolled, asset) > room(asset);
  };
}

amounts least_drawn(const std::string& table, const catalog& terms) {
  by_table known;
  return least_of_one_draw(table, terms, known);
}

amounts least_from_box(const std::string& box, amount draws, const catalog& terms) {
  const auto& table = terms.tables.at(box);
  by_table known;
  std::map<std::string, std::map<amount, amount>> counts_by_size;
  amounts prizes_with;
  for (const auto& [name, entry] : table.entries) {
    for (const auto& [asset, units] : least_of_entry(entry, terms, known)) {
      counts_by_size[asset][units] += entry.weight;
      prizes_with[asset] += entry.weight;
    }
  }
  amounts least;
  for (auto& [asset, counts] : counts_by_size) {
    counts[0] += table.total_weight - prizes_with[asset];
    least[asset] = sum_of_first(draws, counts);
  }
  return without_zeros(std::move(least));
}

std::optional<excess_prize> find_excess(const draw_plan& plan, const catalog& terms,
                                        const room_by_asset& room) {
  if (!plan.has_table_that(&table_summary::may_refuse, terms)) return std::nullopt;
  for (const auto& [asset, most] : most_drawn(plan, terms, past_room(plan, terms, room))) {
    if (terms.terms_of(asset).refuses_overflow() && most > room(asset)) return excess_prize{asset, most};
  }
  return std::nullopt;
}

}  // namespace bursar::economy
