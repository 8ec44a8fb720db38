#include "actors/sender.hpp"

#include "economy/request/requests.hpp"

namespace bursar::actors {

void account_holds::hold(const request& failed, std::uint64_t id, error_code cause, culprit account) {
  const std::scoped_lock lock{mutex_};
  add(failed, id, cause, account);
}

void account_holds::add(const request& failed, std::uint64_t id, error_code cause, culprit at_fault) {
  for (auto& account : economy::accounts_of(failed)) {
    holds_all_ = holds_all_ || causes_.size() == max_holds;
    if (holds_all_) return;
    const auto how = !at_fault || at_fault == account ? reach::turns_away : reach::bars_refusals;
    const auto [place, is_new] =
        causes_.try_emplace({std::move(account), how, id}, reason{cause, at_fault.has_value()});
    if (is_new) by_id_.emplace(id, place);
  }
}

const account_holds::reason* account_holds::first_hold(const std::string& account, reach how,
                                                       std::uint64_t next_id) const {
  const auto held = causes_.lower_bound({account, how, 0});
  if (held == causes_.end()) return nullptr;
  const auto& [held_account, held_how, id] = held->first;
  return held_account == account && held_how == how && id <= next_id ? &held->second : nullptr;
}

std::optional<result> account_holds::turn_away(const request& next, std::uint64_t id) {
  const std::scoped_lock lock{mutex_};
  if (causes_.empty()) return std::nullopt;
  if (holds_all_) return economy::fail_behind(next, causes_.begin()->second.cause);
  for (const auto& account : economy::accounts_of(next)) {
    const auto* held = first_hold(account, reach::turns_away, id);
    if (held == nullptr) continue;
    add(next, id, held->cause, held->is_culprit ? culprit{account} : culprit{});
    return economy::fail_behind(next, held->cause);
  }
  return std::nullopt;
}

bool account_holds::follows_failure(const std::string& account, std::uint64_t id) {
  const std::scoped_lock lock{mutex_};
  return first_hold(account, reach::bars_refusals, id) != nullptr;
}

std::optional<std::string> account_holds::culprit_of(std::uint64_t id) {
  const std::scoped_lock lock{mutex_};
  std::optional<std::string> found;
  for (auto [each, end] = by_id_.equal_range(id); each != end; ++each) {
    const auto& [held, why] = *each->second;
    if (!why.is_culprit) return std::nullopt;
    if (std::get<reach>(held) == reach::turns_away) return std::get<std::string>(held);
    found = "";
  }
  return found;
}

void account_holds::release(std::uint64_t id) {
  const std::scoped_lock lock{mutex_};
  while (const auto released = by_id_.extract(id)) causes_.erase(released.mapped());
  holds_all_ = holds_all_ && !causes_.empty();
}

void account_holds::reopen(std::uint64_t id) {
  {
    const std::scoped_lock lock{mutex_};
    for (auto own = by_id_.lower_bound(id); own != by_id_.end() && own->first == id; ++own) {
      const auto& account = std::get<std::string>(own->second->first);
      auto later = causes_.upper_bound({account, reach::turns_away, id});
      const auto last = causes_.lower_bound({account, reach::bars_refusals, 0});
      std::vector<hold_map::iterator> behind;
      for (; later != last; ++later) behind.push_back(later);
      for (const auto& each : behind) soften(each);
    }
  }
  release(id);
}

void account_holds::soften(hold_map::iterator held) {
  auto listed = by_id_.lower_bound(std::get<std::uint64_t>(held->first));
  while (listed->second != held) ++listed;
  auto node = causes_.extract(held);
  std::get<reach>(node.key()) = reach::bars_refusals;
  if (const auto moved = causes_.insert(std::move(node)); moved.inserted) {
    listed->second = moved.position;
  } else {
    by_id_.erase(listed);
  }
}

}  // namespace bursar::actors
