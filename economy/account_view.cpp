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
      changes_{committed_->head, committed_->version} {}

amount account_view::held(const std::string& asset) const {
  const auto* found = find(changes_.balances, asset);
  if (found == nullptr) found = find(committed_->balances, asset);
  return found != nullptr ? *found : 0;
}

amounts account_view::holdings() const {
  amounts held{changes_.balances.begin(), changes_.balances.end()};
  held.insert(committed_->balances.begin(), committed_->balances.end());
  return without_zeros(std::move(held));
}

amount account_view::on_hold(const std::string& asset) const {
  const auto* total = find_mark(on_hold_mark(asset));
  return total != nullptr ? total->count : 0;
}

amounts account_view::all_on_hold() const {
  amounts totals;
  const auto add_from = [&, first = on_hold_mark("")](const auto& marks) {
    for (auto at = marks.lower_bound(first); at != marks.end() && at->first.kind == first.kind; ++at)
      totals[at->first.name] = on_hold(at->first.name);
  };
  add_from(committed_->marks);
  add_from(changes_.marks);
  return without_zeros(std::move(totals));
}

const mark* account_view::find_mark(const mark_id& id) const {
  const auto* changed = find(changes_.marks, id);
  if (changed == nullptr) return find(committed_->marks, id);
  return *changed ? &**changed : nullptr;
}

}  // namespace bursar::economy
