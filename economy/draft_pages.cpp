// A draft's pages: what is stored, as its own entries change it.
#include <algorithm>
#include <bit>
#include <set>

#include "economy/draft.hpp"

namespace bursar::economy {

page_of<const entry*> draft::find_page(const page& wanted) {
  std::vector<const entry*> newest_first;
  for (const auto index : view_of(wanted.account).entries_) {
    const auto& pending = entries_[index];
    const bool shown = pending.is_applied() || (wanted.include_refused && pending.remarks.refusal);
    if (shown && pending.sequence < wanted.before && wanted.filter.passes(pending))
      newest_first.push_back(&pending);
  }
  std::ranges::reverse(newest_first);
  const auto& stored = ask(topic::other, wanted, asked_.pages, sources_.known.pages);
  for (const auto& row : stored.rows) newest_first.push_back(row.get());
  newest_first.resize(std::min(newest_first.size(), static_cast<std::size_t>(wanted.count)));
  return {std::move(newest_first), stored.cut_at};
}

std::vector<const placed_item*> draft::find_items(const item_page& wanted) {
  const auto is_an_earlier_change = [this](std::size_t index) {
    return index < request_began_.entries && entries_[index].last<item_record>() != nullptr;
  };
  const bool is_by_time = wanted.order == item_order::first_to_lapse;
  // Otherwise each request of a round might need a larger page than the one before.
  if (!is_by_time && std::ranges::any_of(view_of(wanted.account).entries_, is_an_earlier_change)) {
    is_postponed_ = true;
    return {};
  }
  constexpr std::int64_t least = 16;
  constexpr std::int64_t growth = 4;
  auto enough = wanted;
  // Few sizes, so that the requests of a round ask the same.
  if (is_by_time) enough.count = least;
  while (enough.count < wanted.count) enough.count *= growth;
  std::vector<const placed_item*> found;
  for (;; enough.count *= growth) {
    const auto& stored = ask(topic::other, enough, asked_.item_pages, sources_.known.item_pages);
    found.clear();
    for (const auto& each : stored) {
      if (!items_.contains(each.last.item.id)) found.push_back(&each);
    }
    if (std::ssize(found) >= wanted.count || std::ssize(stored) < enough.count) break;
  }
  for (const auto& [id, steps] : items_) {
    if (wanted.covers(steps.back())) found.push_back(&steps.back());
  }
  std::ranges::sort(found, std::bind_front(&item_page::comes_before, &wanted));
  found.resize(std::min(found.size(), static_cast<std::size_t>(wanted.count)));
  return found;
}

std::span<const listed_hold> draft::find_holds(const hold_page& wanted) {
  const auto changes_a_hold = [](const entry& each) {
    return each.opened_hold() != nullptr || each.last<hold_end_record>() != nullptr;
  };
  // A hold gets its number from the commit.
  if (std::ranges::none_of(entries_, changes_a_hold))
    return ask(topic::other, wanted, asked_.hold_pages, sources_.known.hold_pages);
  is_postponed_ = true;
  return {};
}

std::vector<listed_hold> draft::find_due_holds(const due_page& wanted) {
  std::vector<listed_hold> open;
  std::set<sequence_number> ended;
  for (const auto index : view_of(wanted.account).entries_) {
    const auto& pending = entries_[index];
    if (auto listed = pending.listing(); listed && listed->until) open.push_back(std::move(*listed));
    pending.for_each<hold_end_record>([&](const hold_end_record& end) { ended.insert(end.opened); });
  }
  // Few sizes, so that the requests of a round ask the same.
  constexpr std::size_t least = 16;
  const due_page enough{wanted.account, std::bit_ceil(std::max(wanted.count + ended.size(), least))};
  const auto& stored = ask(topic::other, enough, asked_.due_pages, sources_.known.due_pages);
  open.insert(open.end(), stored.begin(), stored.end());
  std::erase_if(open, [&](const listed_hold& each) { return ended.contains(each.at.sequence); });
  std::ranges::sort(open, {}, [](const listed_hold& each) {
    return std::pair{each.until, each.at.sequence};
  });
  open.resize(std::min(open.size(), wanted.count));
  return open;
}

lot_stretch draft::find_lots(const lot_key& after) {
  constexpr std::ptrdiff_t few = 16;
  constexpr std::size_t growth = 8;
  constexpr std::size_t largest_page = 16'384;
  // Always the same pages, so that the requests of a round ask the same. They grow, so that few loads do.
  lot_page wanted{{after.account, after.asset}, 2 * few};
  const auto* stored = &ask(topic::other, wanted, asked_.lot_pages, sources_.known.lot_pages);
  while (stored->size() == wanted.count && stored->back().slot <= after.slot) {
    wanted.after.slot = stored->back().slot;
    wanted.count = std::min(growth * wanted.count, largest_page);
    stored = &ask(topic::other, wanted, asked_.lot_pages, sources_.known.lot_pages);
  }
  const auto first = std::ranges::upper_bound(*stored, after.slot, {}, &paid_lot::slot);
  const auto end = first + std::min(stored->end() - first, few);
  lot_stretch found;
  if (end != stored->end() || stored->size() == wanted.count) found.last = std::prev(end)->slot;

  std::map<lot_slot, const paid_lot*> merged;
  for (const auto& each : std::span{first, end}) merged[each.slot] = &each;
  const auto pending_end = lots_.upper_bound({after.account, after.asset, 0, found.last});
  for (auto pending = lots_.upper_bound(after); pending != pending_end; ++pending)
    merged[pending->first.slot] = &pending->second.back();
  for (const auto& [slot, each] : merged) {
    if (each->units > 0) found.lots.push_back(*each);
  }
  return found;
}

}  // namespace bursar::economy
