#include "economy/account_view.hpp"

#include "economy/catalog/catalog.hpp"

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

bool account_view::has_old_keys() const {
  if (archived().sequence != 0) return true;
  const auto* opened = find_mark<marks::imported>();
  return opened != nullptr && opened->has_keys;
}

amount account_view::balance(const std::string& asset) const {
  const auto* changed = find(changes_.balances, asset);
  return changed != nullptr ? *changed : amount_in(committed_->balances, asset);
}

bool account_view::has_ever_had(const std::string& asset) const {
  return changes_.balances.contains(asset) || committed_->balances.contains(asset);
}

std::vector<std::string> account_view::had_among(const std::vector<std::string>& assets) const {
  std::vector<std::string> found;
  // Through the shorter list, since years of events may have left hundreds of assets.
  if (assets.size() <= committed_->balances.size() + changes_.balances.size()) {
    std::ranges::copy_if(assets, std::back_inserter(found),
                         [this](const auto& each) { return balance(each) != 0; });
    return found;
  }
  for (const auto& [asset, units] : balances()) {
    if (std::ranges::binary_search(assets, asset)) found.push_back(asset);
  }
  return found;
}

amounts account_view::balances() const {
  amounts all{changes_.balances.begin(), changes_.balances.end()};
  all.insert(committed_->balances.begin(), committed_->balances.end());
  return without_zeros(std::move(all));
}

amount account_view::on_hold(const std::string& asset) const {
  const auto* aside = find_mark<marks::on_hold>(asset);
  return aside != nullptr ? aside->units : 0;
}

amounts account_view::all_on_hold() const {
  amounts all;
  for (const auto& [asset, aside] : all_marks<marks::on_hold>()) all[asset] = aside->units;
  return without_zeros(std::move(all));
}

amount account_view::owed(const std::string& asset) const {
  // Every gain asks, and most accounts have no mark at all.
  if (committed_->marks.empty() && changes_.marks.empty()) return 0;
  const auto* debt = find_mark<marks::debt>(asset);
  return debt != nullptr ? debt->owed : 0;
}

amounts account_view::debts() const {
  amounts all;
  for (const auto& [asset, debt] : all_marks<marks::debt>()) all[asset] = debt->owed;
  return without_zeros(std::move(all));
}

std::optional<timestamp> account_view::first_lapse(const char* of) const {
  const auto* first = find_mark<marks::first_lapse>(of);
  return first != nullptr ? first->due : std::nullopt;
}

const mark* account_view::mark_at(const mark_id& id) const {
  const auto* changed = find(changes_.marks, id);
  if (changed == nullptr) return find(committed_->marks, id);
  return *changed ? &**changed : nullptr;
}

}  // namespace bursar::economy
