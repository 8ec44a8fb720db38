#include "economy/rules/rentals.hpp"

#include "economy/rules/moves/homes.hpp"
#include "economy/rules/posting.hpp"
#include "economy/rules/time.hpp"

namespace bursar::economy {
namespace {

std::vector<const placed_item*> first_rentals(const account_view& account, std::size_t count,
                                              const situation& s) {
  return s.books.find_items(
      {account.id(), "", 0, static_cast<std::int64_t>(count), item_order::first_to_lapse});
}

timestamp first_rental_ends(const account_view& account) {
  return account.first_lapse(marks::first_lapse::of_rentals).value_or(never);
}

}  // namespace

item to_item(const new_item& wanted, const situation& s) {
  item made{.asset = wanted.asset, .data = wanted.data, .bound = wanted.bound};
  const auto lasts = wanted.lasts ? wanted.lasts : s.catalog.terms_of(wanted.asset).item_lasts;
  if (lasts && *lasts != new_item::for_good) made.until = s.now + *lasts;
  return made;
}

void note_first_rental(const account_view& account, std::vector<record>& records, const situation& s) {
  auto first_to_come = never;
  auto first_to_leave = never;
  std::set<std::string_view> leaving;
  for (const auto& each : records) {
    const auto* changed = std::get_if<item_record>(&each);
    if (changed == nullptr || !changed->item.until) continue;
    if (changed->item.change == 1) first_to_come = std::min(first_to_come, *changed->item.until);
    if (changed->item.change != -1) continue;
    first_to_leave = std::min(first_to_leave, *changed->item.until);
    leaving.insert(changed->item.id);
  }
  if (first_to_come == never && leaving.empty()) return;
  const auto before = first_rental_ends(account);
  auto first_to_stay = before;
  if (!leaving.empty() && first_to_leave <= before) {
    const auto listed = first_rentals(account, leaving.size() + 1, s);
    const auto stays = std::ranges::find_if(
        listed, [&](const placed_item* each) { return !leaving.contains(each->last.item.id); });
    first_to_stay = stays != listed.end() ? (*stays)->last.item.until.value() : never;
  }
  if (const auto first = std::min(first_to_come, first_to_stay); first != before) {
    records.emplace_back(set_first_lapse(marks::first_lapse::of_rentals,
                                         first != never ? std::optional{first} : std::nullopt, s.now));
  }
}

amount count_rentals(const account_view& account, const std::string& asset) {
  const auto* counted = account.find_mark<marks::rented>(asset);
  return counted != nullptr ? counted->units : 0;
}

void add_rentals(const amounts& changes, const account_view& account, std::vector<record>& records,
                 const situation& s) {
  for (const auto& [asset, change] : changes) {
    if (change != 0)
      records.emplace_back(set_units<marks::rented>(asset, count_rentals(account, asset) + change, s.now));
  }
}

bool has_lapsed_rentals(const account_view& account, timestamp now) {
  return first_rental_ends(account) <= now && is_open(account);
}

std::vector<item_record> lapsed_rentals(const account_view& account, std::size_t most, const situation& s) {
  if (!has_lapsed_rentals(account, s.now)) return {};
  // Usually one has lapsed.
  constexpr std::size_t few = 8;
  auto listed = first_rentals(account, std::min(few, most), s);
  if (listed.size() == few && has_lapsed(listed.back()->last.item, s.now))
    listed = first_rentals(account, most, s);
  std::vector<item_record> lapsed;
  for (const auto* each : listed) {
    if (has_lapsed(each->last.item, s.now)) lapsed.push_back(each->last);
  }
  return lapsed;
}

bool expire_rentals(const std::string& account, std::size_t most, const situation& s) {
  auto lapsed = lapsed_rentals(s.books.account(account), most + 1, s);
  const bool are_all = lapsed.size() <= most;
  if (!are_all) lapsed.pop_back();
  if (!lapsed.empty()) {
    record_by_time({.account = account, .op = expire{}}, s, [&](const situation& passing) {
      effects made;
      posting wallet{passing};
      for (auto& each : lapsed) wallet.step(std::move(each), item_place::destroyed, -1);
      wallet.close(made);
      return made;
    });
  }
  if (!are_all) s.books.note_behind(account);
  return are_all;
}

}  // namespace bursar::economy
