#include "economy/rules/counts.hpp"

#include "economy/rules/deals.hpp"

namespace bursar::economy {
namespace {

constexpr std::array count_in_period{
    std::pair{period::day, &period_counts::day}, std::pair{period::week, &period_counts::week},
    std::pair{period::month, &period_counts::month}, std::pair{period::ever, &period_counts::ever}};

period_counts counts_in(const marks::limit& limit) {
  return limit.counts.value_or(period_counts{limit.bought, limit.bought, limit.bought, limit.bought});
}

const marks::limit* limit_under(const std::string& stored, const account_view& account) {
  return std::get_if<marks::limit>(account.mark_at(mark_of_limit(stored)));
}

/// One mark, which may be null, as of now, with `units` more: what was counted in a cycle that has ended is
/// gone.
marks::limit count_in_cycle(const marks::limit* found, cycle length, const situation& s, amount units = 0) {
  const auto& days = s.catalog.calendar;
  const marks::limit none{.at = s.now, .first = s.owner().next_sequence()};
  const auto& last = found != nullptr ? *found : none;
  auto counts = counts_in(last);
  marks::limit open{.at = std::max(last.at, s.now), .first = last.first, .stands_alone = last.stands_alone};
  for (const auto& [each, count] : count_in_period) {
    if (counts.*count != 0 && days.has_ended(each, last.at, s.now)) counts.*count = 0;
    counts.*count = std::min(counts.*count + units, max_amount);
    if (cycle{each} == length) open.bought = counts.*count;
  }
  open.counts = counts;
  if (std::holds_alternative<period>(length)) {
    open.until = days.end_of(length, open.at);
    return open;
  }
  const auto began = last.since.value_or(last.at);
  const bool goes_on = last.bought != 0 && !days.has_ended(length, began, s.now);
  open.bought = std::min((goes_on ? last.bought : 0) + units, max_amount);
  if (open.bought == 0) return open;
  open.since = goes_on ? began : open.at;
  open.until = days.end_of(length, *open.since);
  return open;
}

}  // namespace

mark_id mark_of_limit(std::string stored) {
  if (!stored.ends_with(shared_limit_suffix)) return id_of<marks::limit>(std::move(stored));
  stored.pop_back();
  return id_of_counter(std::move(stored));
}

std::vector<const marks::limit*> parts_of_limit(const account_view& account, const std::string& name,
                                                const catalog& terms) {
  std::vector<const marks::limit*> parts;
  const auto add = [&](const std::string& stored) {
    const auto* part = limit_under(stored, account);
    if (part != nullptr) parts.push_back(part);
    return part == nullptr || !part->stands_alone;
  };
  const auto& names = terms.lineage.limits;
  if (add(names.stored(name))) names.walk_back(names.stored(name), add);
  return parts;
}

std::optional<mark_record> forget_limit(const std::string& name, const situation& s) {
  if (parts_of_limit(s.owner(), name, s.catalog).empty()) return std::nullopt;
  const auto& stored = s.catalog.lineage.limits.stored(name);
  if (stored == name) return mark_record{mark_of_limit(stored)};
  return mark_record{mark_of_limit(stored),
                     marks::limit{.at = s.now, .first = s.owner().next_sequence(), .stands_alone = true}};
}

limit_use use_of_limit(const std::string& offer, const purchase_limit& limit, const situation& s,
                       amount units) {
  const auto name = name_of_limit(offer, limit.counter);
  const auto& stored = s.catalog.lineage.limits.stored(name);
  auto next = count_in_cycle(limit_under(stored, s.owner()), limit.per, s, units);
  auto parts = parts_of_limit(s.owner(), name, s.catalog);
  // A period of the calendar ends even if nothing was bought.
  if (parts.empty()) parts.push_back(nullptr);
  limit_use use;
  for (const auto* each : parts) {
    const auto part = count_in_cycle(each, limit.per, s);
    add_capped(use.bought, part.bought);
    if (part.until) use.resets_at = std::min(use.resets_at.value_or(never), *part.until);
    // A duration that began under an earlier name goes on.
    if (part.since && part.since < next.since)
      std::tie(next.since, next.until) = std::tie(part.since, part.until);
  }
  use.next = {mark_of_limit(stored), next};
  return use;
}

last_claim find_last_claim(const account_view& account, const std::string& reward, const catalog& terms) {
  last_claim last;
  for (auto& id : terms.ids_of_reward(reward)) {
    const auto* found = account.find_mark<marks::periodic_claim>(id);
    if (found != nullptr && (last.mark == nullptr || last.mark->at < found->at))
      last = {found, std::move(id)};
  }
  return last;
}

marks::limit with_purchases_of(const marks::limit& own, const marks::limit& other, const calendar& days,
                               timestamp now) {
  marks::limit sum{.at = std::max({own.at, other.at, now}),
                   .counts = period_counts{},
                   .first = own.first,
                   .stands_alone = own.stands_alone};
  for (const auto* part : {&own, &other}) {
    for (const auto& [each, count] : count_in_period) {
      if (!days.has_ended(each, part->at, now))
        add_capped(sum.counts.value().*count, counts_in(*part).*count);
    }
    if (part->bought == 0 || part->until.value_or(never) <= now) continue;
    add_capped(sum.bought, part->bought);
    // An imported count has only its `at`, which the sum's would renew.
    sum.since = std::max(sum.since, part->counts ? part->since : part->since.value_or(part->at));
    sum.until = std::max(sum.until, part->until);
  }
  return sum;
}

marks::limit without_sale(marks::limit counted, timestamp sold_at, amount units, const calendar& days) {
  auto counts = counts_in(counted);
  for (const auto& [each, count] : count_in_period) {
    if (!days.has_ended(each, sold_at, counted.at)) counts.*count = left_of(counts.*count, units);
  }
  counted.counts = counts;
  if (!counted.since) {
    counted.bought = std::min(counted.bought, counts.ever);
  } else if (*counted.since <= sold_at) {
    counted.bought = left_of(counted.bought, units);
  }
  return counted;
}

}  // namespace bursar::economy
