#include "books/audit/totals.hpp"

#include <fmt/format.h>

namespace bursar::books {
namespace {

/// It is linear in the sums, so the parts of a total add up to the whole in any order.
absl::uint128 digest_of(const economy::total_key& key, const economy::total_sums& sums) {
  auto name =
      fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}\n", key.book, key.asset, key.cause, key.currency, key.store,
                  key.from.time_since_epoch().count(), key.until.time_since_epoch().count());
  absl::uint128 digest = 0;
  for (const auto number : {economy::wide_amount{sums.entries}, sums.made, sums.destroyed, sums.money}) {
    // An odd weight loses no bit of the number.
    digest += (std::hash<std::string>{}(name += '+') | 1U) * static_cast<absl::uint128>(number);
  }
  return digest;
}

}  // namespace

bool totals_check::scan::read_page(store& db) {
  return rest.visit_page(totals_reader{db}, [this](const economy::total_key& key, const economy::total& sum) {
    found[{key.span, key.day}] += digest_of(key, sum.sums);
  });
}

bool totals_check::read_before_log(store& db) {
  if (!at_start_) at_start_ = last_recount(db);
  return before_.read_page(db);
}

bool totals_check::read_archived_share(store& db) {
  const auto page = archived_.next(db);
  if (!page) return false;
  for (const auto& [key, sum] : *page) of_log_[{key.span, key.day}] += digest_of(key, sum.sums);
  return true;
}

bool totals_check::read_after_log(store& db) {
  if (stored_.read_page(db) || after_.read_page(db)) return true;
  at_end_ = last_recount(db);
  return false;
}

void totals_check::add(store& db, const economy::entry& stored) {
  counted_.add(db, stored);
  if (counted_.is_full()) digest_counted();
}

void totals_check::digest_counted() {
  for (const auto& [key, sum] : counted_.take()) of_log_[{key.span, key.day}] += digest_of(key, sum.sums);
}

economy::fault totals_check::mismatch(std::optional<timestamp> archived_meanwhile) {
  using economy::time_span;
  if (at_end_.state == recount_state::broken_off) return "totals: their counting was broken off";
  is_partial_ = at_end_.state == recount_state::running || at_start_ != at_end_;
  if (is_partial_) return std::nullopt;
  digest_counted();
  std::set<digests::key_type> moved;
  for (const auto& [key, digest] : after_.found) before_.found[key] -= digest;
  for (const auto& [key, change] : before_.found) {
    if (change != 0)
      moved.insert(
          {{time_span::hour, key.second}, key, {time_span::stretch, economy::stretch_of(key.second)}});
  }
  is_partial_ = !moved.empty() || archived_meanwhile;
  // In any calendar, the days after it began later.
  const auto last_archived =
      archived_meanwhile
          ? std::chrono::floor<std::chrono::days>(*archived_meanwhile).time_since_epoch().count() + 1
          : economy::earliest_day - economy::days_in_a_stretch;
  std::set<economy::day_number> days;
  std::set<economy::day_number> stretches;
  for (const auto& [key, digest] : stored_.found) of_log_[key] -= digest;
  for (const auto& [key, difference] : of_log_) {
    if (difference != 0 && !moved.contains(key) && key.second > last_archived)
      (key.first == time_span::stretch ? stretches : days).insert(key.second);
  }
  for (const auto day : days) stretches.erase(economy::stretch_of(day));
  days.merge(stretches);
  if (days.empty()) return std::nullopt;
  const auto first = economy::format_day(*days.begin());
  return fmt::format("totals: those of {} differ from the transactions",
                     days.size() == 1 ? first
                                      : fmt::format("{} days from {} to {}", days.size(), first,
                                                    economy::format_day(*days.rbegin())));
}

}  // namespace bursar::books
