#include "economy/draws/counts.hpp"

#include "economy/account_view.hpp"

namespace bursar::economy {

draw_counts::draw_counts(const account_view& account)
    : draw_counts([&](const std::string& table) { return account.find_mark<marks::draws>(table); },
                  [&] { return account.all_marks<marks::draws>(); }) {}

amount& draw_counts::pity(const std::string& table, const std::string& counter) {
  auto& own = open(table).pity;
  if (const auto found = own.find(counter); found != own.end()) return found->second;
  const auto count = take(counter);
  return own[counter] = count;
}

amount draw_counts::take(const std::string& counter) {
  for (const auto& [table, kept] : all_()) {
    if (kept->pity.contains(counter)) open(table);
  }
  for (auto& [table, kept] : opened_) {
    if (const auto count = kept.pity.extract(counter)) return count.mapped();
  }
  return 0;
}

std::vector<mark_record> draw_counts::changes(timestamp now) const {
  std::vector<mark_record> records;
  records.reserve(opened_.size());
  for (const auto& [table, kept] : opened_)
    records.push_back(put_mark(table, marks::draws{.made = kept.made, .at = now, .pity = kept.pity}));
  return records;
}

marks::draws& draw_counts::open(const std::string& table) {
  const auto [place, is_new] = opened_.try_emplace(table);
  if (const auto* before = is_new ? one_(table) : nullptr) place->second = *before;
  return place->second;
}

}  // namespace bursar::economy
