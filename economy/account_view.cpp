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

const mark* account_view::find_mark(const mark_id& id) const {
  const auto* changed = find(changes_.marks, id);
  if (changed == nullptr) return find(committed_->marks, id);
  return *changed ? &**changed : nullptr;
}

}  // namespace bursar::economy
