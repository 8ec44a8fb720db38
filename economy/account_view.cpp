#include "economy/account_view.hpp"

#include "economy/catalog/catalog.hpp"
#include "economy/log/records.hpp"

namespace bursar::economy {
namespace {

const account_state* or_empty(const account_state* state) {
  static const account_state empty;
  return state != nullptr ? state : &empty;
}

}  // namespace

account_view::account_view(std::string id, const account_state* committed)
    : id_(std::move(id)),
      is_loaded_(committed != nullptr),
      committed_(or_empty(committed)),
      changes_(account_changes::none_to(*committed_)) {}

amount account_view::held(const std::string& asset) const {
  const auto* found = find(changes_.balances, asset);
  if (found == nullptr) found = find(committed_->balances, asset);
  return found != nullptr ? *found : 0;
}

bool account_view::has_ever_held(const std::string& asset) const {
  return changes_.balances.contains(asset) || committed_->balances.contains(asset);
}

std::vector<std::string> account_view::held_among(const std::vector<std::string>& assets) const {
  std::vector<std::string> found;
  // Through the shorter list, since years of events may have left hundreds of assets.
  if (assets.size() <= committed_->balances.size() + changes_.balances.size()) {
    std::ranges::copy_if(assets, std::back_inserter(found),
                         [this](const auto& each) { return held(each) != 0; });
    return found;
  }
  for (const auto& [asset, units] : holdings()) {
    if (std::ranges::binary_search(assets, asset)) found.push_back(asset);
  }
  return found;
}

amounts account_view::holdings() const {
  amounts held{changes_.balances.begin(), changes_.balances.end()};
  held.insert(committed_->balances.begin(), committed_->balances.end());
  return without_zeros(std::move(held));
}

amount account_view::on_hold(const std::string& asset) const {
  return count_of(on_hold_mark(asset));
}

amounts account_view::all_on_hold() const {
  return counts_of(on_hold_mark("").kind);
}

amount account_view::owed(const std::string& asset) const {
  // Every gain asks, and most accounts have no mark at all.
  return committed_->marks.empty() && changes_.marks.empty() ? 0 : count_of(debt_mark(asset));
}

amounts account_view::debts() const {
  return counts_of(debt_mark("").kind);
}

amount account_view::count_of(const mark_id& id) const {
  const auto* total = find_mark(id);
  return total != nullptr ? total->count : 0;
}

amounts account_view::counts_of(const std::string& kind) const {
  amounts totals;
  for (const auto& [name, total] : marks_of(kind)) totals[name] = total->count;
  return without_zeros(std::move(totals));
}

std::map<std::string, const mark*> account_view::marks_of(const std::string& kind) const {
  std::map<std::string, const mark*> found;
  const auto add_from = [&](const auto& marks) {
    for (auto at = marks.lower_bound({kind, ""}); at != marks.end() && at->first.kind == kind; ++at) {
      if (const auto* kept = find_mark(at->first)) found[at->first.name] = kept;
    }
  };
  add_from(committed_->marks);
  add_from(changes_.marks);
  return found;
}

const mark* account_view::find_mark(const mark_id& id) const {
  const auto* changed = find(changes_.marks, id);
  if (changed == nullptr) return find(committed_->marks, id);
  return *changed ? &**changed : nullptr;
}

}  // namespace bursar::economy
