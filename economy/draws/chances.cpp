#include "economy/draws/chances.hpp"

#include <numeric>
#include <span>
#include <utility>

#include <fmt/format.h>

namespace bursar::economy {
namespace {

using rule_chances = std::array<double, max_pity_rules>;
using distribution = std::vector<double>;

amount weight_after(amount count, const pity_rule& rule, const table_terms& table) {
  const auto number = count + 1;
  if (number >= rule.hard) return table.total_weight;
  const auto steps = std::max<amount>(number - rule.soft + 1, 0);
  return std::min(table.entries.at(rule.entry).weight + capped_product(rule.ramp, steps), table.total_weight);
}

double share(amount part, amount whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

chances share_out(const table_terms& table, rule_chances of_rules, double rest) {
  chances all;
  const auto plain = plain_weight(table);
  for (const auto& [id, entry] : table.entries) all[id] = rest * share(entry.weight, plain);
  for (std::size_t rule = 0; rule < table.pity.size(); ++rule)
    all[table.pity[rule].entry] = of_rules.at(rule);
  return all;
}

/// A rule's chance at each count, before the other has taken any. Later counts are like the last.
distribution curve_of(const pity_rule& rule, const table_terms& table) {
  distribution curve;
  for (amount count = 0; count < rule.hard; ++count)
    curve.push_back(share(weight_after(count, rule, table), table.total_weight));
  return curve;
}

/// Entries that do the same to the rules' counts.
struct entry_group {
  /// Of each rule's count.
  std::array<bool, max_pity_rules> restarts{};
  /// Of the chance that the rules leave. It is 0 for a rule's own entry.
  double share = 0;
};

/// The entry of each rule, and then the others.
std::vector<entry_group> groups_of(const table_terms& table) {
  std::vector<entry_group> groups(max_pity_rules);
  const auto plain = plain_weight(table);
  for (const auto& [id, entry] : table.entries) {
    entry_group own;
    for (std::size_t rule = 0; rule < table.pity.size(); ++rule)
      own.restarts.at(rule) = table.pity[rule].restarts_at(id);
    if (const auto rule = std::ranges::find(table.pity, id, &pity_rule::entry); rule != table.pity.end()) {
      groups[static_cast<std::size_t>(rule - table.pity.begin())] = own;
      continue;
    }
    auto same = std::ranges::find(groups.begin() + max_pity_rules, groups.end(), own.restarts,
                                  &entry_group::restarts);
    if (same == groups.end()) same = groups.insert(same, own);
    same->share += share(entry.weight, plain);
  }
  return groups;
}

/// The first rule never yields to the second, so the draws fall into runs that each end as its count starts
/// again.
struct run_summary {
  /// Of the second rule's count after the run.
  distribution ends;
  /// How often each rule's entry comes in it, and how often another.
  rule_chances hits{};
  double rest = 0;
};

run_summary follow_run(const distribution& first, const distribution& second,
                       const std::vector<entry_group>& groups, std::size_t start) {
  run_summary run{distribution(second.size())};
  distribution here(second.size());
  distribution next(second.size());
  here[start] = 1;
  for (const auto taken : first) {
    std::ranges::fill(next, 0.0);
    for (std::size_t count = 0; count < second.size(); ++count) {
      if (here[count] == 0) continue;
      const auto hit = std::min(second[count], 1 - taken);
      const rule_chances hits{here[count] * taken, here[count] * hit};
      const auto rest = here[count] * (1 - taken - hit);
      for (std::size_t place = 0; const auto& [restarts, share] : groups) {
        (restarts[0] ? run.ends : next)[restarts[1] ? 0 : std::min(count + 1, second.size() - 1)] +=
            place < hits.size() ? hits.at(place) : rest * share;
        ++place;
      }
      run.hits = {run.hits[0] + hits[0], run.hits[1] + hits[1]};
      run.rest += rest;
    }
    std::swap(here, next);
  }
  return run;
}

/// The stationary distribution of the runs' starts, unscaled, by the elimination of Grassmann, Taksar and
/// Heyman, which never subtracts. There is only one, since the first rule's entry may always come.
distribution settle(std::vector<run_summary>& runs) {
  auto lowest = runs.size() - 1;
  for (; lowest > 0; --lowest) {
    const auto leaving = std::span{runs[lowest].ends}.first(lowest);
    const auto leaves = std::accumulate(leaving.begin(), leaving.end(), 0.0);
    // Then no later run starts lower.
    if (leaves == 0) break;
    for (auto& from : std::span{runs}.first(lowest)) {
      const auto through = from.ends[lowest] /= leaves;
      for (std::size_t to = 0; to < lowest && through > 0; ++to) from.ends[to] += through * leaving[to];
    }
  }
  distribution weights(runs.size());
  weights[lowest] = 1;
  for (auto state = lowest + 1; state < runs.size(); ++state) {
    for (auto from = lowest; from < state; ++from) weights[state] += weights[from] * runs[from].ends[state];
  }
  return weights;
}

}  // namespace

by_rule pity_weights(const table_terms& table, by_rule counts) {
  by_rule weights{};
  auto left = table.total_weight;
  for (std::size_t rule = 0; rule < table.pity.size(); ++rule)
    left -= weights.at(rule) = std::min(weight_after(counts.at(rule), table.pity[rule], table), left);
  return weights;
}

amount plain_weight(const table_terms& table) {
  auto weight = table.total_weight;
  for (const auto& rule : table.pity) weight -= table.entries.at(rule.entry).weight;
  return weight;
}

chances base_chances(const table_terms& table) {
  chances all;
  for (const auto& [id, entry] : table.entries) all[id] = share(entry.weight, table.total_weight);
  return all;
}

chances next_chances(const table_terms& table, by_rule counts) {
  const auto [first, second] = pity_weights(table, counts);
  const auto total = table.total_weight;
  return share_out(table, {share(first, total), share(second, total)}, share(total - first - second, total));
}

fault long_run_fault(const table_terms& table) {
  constexpr amount max_states = 1'000'000;
  constexpr amount max_second = 2'000;
  amount states = 1;
  for (const auto& rule : table.pity) states = capped_product(states, rule.hard);
  if (states > max_states)
    return fmt::format("has {} states, the product of its rules' hard; the most is {}", states, max_states);
  if (table.pity.size() == 2 && table.pity[1].hard > max_second)
    return fmt::format("has {} states in its second rule; the most is {}", table.pity[1].hard, max_second);
  return std::nullopt;
}

chances long_run_chances(const table_terms& table) {
  if (table.pity.empty()) return base_chances(table);
  const auto first = curve_of(table.pity[0], table);
  const auto second = table.pity.size() == 2 ? curve_of(table.pity[1], table) : distribution{0};
  const auto groups = groups_of(table);
  std::vector<run_summary> runs;
  for (std::size_t start = 0; start < second.size(); ++start)
    runs.push_back(follow_run(first, second, groups, start));
  rule_chances hits{};
  double rest = 0;
  for (auto run = runs.begin(); const auto weight : settle(runs)) {
    hits = {hits[0] + weight * run->hits[0], hits[1] + weight * run->hits[1]};
    rest += weight * run++->rest;
  }
  const auto all = hits[0] + hits[1] + rest;
  return share_out(table, {hits[0] / all, hits[1] / all}, rest / all);
}

}  // namespace bursar::economy
