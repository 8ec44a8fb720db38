#include "economy/draws/boxes.hpp"

#include <numeric>

#include "economy/account_view.hpp"

namespace bursar::economy {

const first_ids& entry_names(const std::string& box, const catalog& terms) {
  static const first_ids unpublished;
  const auto* names = find(terms.lineage.boxes, terms.lineage.tables.of(box));
  return names != nullptr ? *names : unpublished;
}

const amounts& drawn_from(const std::string& box, const account_view& account, const catalog& terms) {
  static const amounts nothing;
  const auto* kept = account.find_mark<marks::draws>(terms.lineage.tables.of(box));
  return kept != nullptr ? kept->drawn : nothing;
}

box_contents contents_of(const std::string& box, const amounts& drawn, const catalog& terms) {
  const auto& names = entry_names(box, terms);
  const auto& entries = terms.tables.at(box).entries;
  box_contents left;
  left.reserve(entries.size());
  for (const auto& [id, entry] : entries)
    left.push_back(entry.weight - std::clamp<amount>(amount_in(drawn, names.of(id)), 0, entry.weight));
  return left;
}

amount count_left(const box_contents& left) {
  return std::accumulate(left.begin(), left.end(), amount{0});
}

}  // namespace bursar::economy
