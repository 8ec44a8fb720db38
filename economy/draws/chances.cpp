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

/// The first rule never yields to the second, so the draws fall into runs that each end with its entry.
double mean_run(const distribution& first) {
  double length = 0;
  double goes_on = 1;
  for (const auto chance : first) length += std::exchange(goes_on, goes_on * (1 - chance));
  return length;
}

struct run_summary {
  /// Of the second rule's count after the run. It is never 0, so the first element is that of 1.
  distribution ends;
  /// How often the second rule's entry comes in it.
  double hits = 0;
};

run_summary follow_run(const distribution& first, const distribution& second, std::size_t start) {
  const auto last = second.size() - 1;
  run_summary run{distribution(last)};
  distribution here(second.size());
  distribution next(second.size());
  here[start] = 1;
  for (const auto taken : first) {
    std::ranges::fill(next, 0.0);
    for (std::size_t count = 0; count <= last; ++count) {
      const auto hit = std::min(second[count], 1 - taken);
      const auto raised = std::min(count + 1, last);
      run.ends[raised - 1] += here[count] * taken;
      next[0] += here[count] * hit;
      next[raised] += here[count] * (1 - taken - hit);
    }
    run.hits += next[0];
    std::swap(here, next);
  }
  return run;
}

/// The stationary distribution of the runs' starts, by the elimination of Grassmann, Taksar and Heyman, which
/// never subtracts. It needs every state to lead to the first.
distribution settle(std::vector<run_summary>& runs) {
  for (auto dropped = runs.size() - 1; dropped > 0; --dropped) {
    const auto leaving = std::span{runs[dropped].ends}.first(dropped);
    const auto leaves = std::accumulate(leaving.begin(), leaving.end(), 0.0);
    for (auto& from : std::span{runs}.first(dropped)) {
      const auto through = from.ends[dropped] /= leaves;
      for (std::size_t to = 0; to < dropped && through > 0; ++to) from.ends[to] += through * leaving[to];
    }
  }
  distribution weights(runs.size());
  weights[0] = 1;
  for (std::size_t state = 1; state < runs.size(); ++state) {
    for (std::size_t from = 0; from < state; ++from) weights[state] += weights[from] * runs[from].ends[state];
  }
  return weights;
}

double mean_hits_in_a_run(const distribution& first, distribution second) {
  if (first.front() >= 1) return 0;
  if (second.size() == 1) second.push_back(1);
  std::vector<run_summary> runs;
  for (std::size_t start = 1; start < second.size(); ++start)
    runs.push_back(follow_run(first, second, start));
  const auto weights = settle(runs);
  double hits = 0;
  for (std::size_t state = 0; state < runs.size(); ++state) hits += weights[state] * runs[state].hits;
  return hits / std::accumulate(weights.begin(), weights.end(), 0.0);
}

}  // namespace

by_rule pity_weights(const table_terms& table, by_rule counts) {
  by_rule weights{};
  auto left = table.total_weight;
  for (std::size_t rule = 0; rule < table.pity.size(); ++rule)
    left -= weights.at(rule) = std::min(weight_after(counts.at(rule), table.pity[rule], table), left);
  return weights;
}

bool has_rule(const table_terms& table, const std::string& entry) {
  return std::ranges::count(table.pity, entry, &pity_rule::entry) != 0;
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
  const auto length = mean_run(first);
  const auto hits = table.pity.size() == 2 ? mean_hits_in_a_run(first, curve_of(table.pity[1], table)) : 0;
  return share_out(table, {1 / length, hits / length}, std::max(length - 1 - hits, 0.0) / length);
}

}  // namespace bursar::economy
