#include "actors/sender.hpp"

#include "economy/request/requests.hpp"

namespace bursar::actors {

void account_holds::hold(const request& failed, std::uint64_t id, error_code cause) {
  const std::scoped_lock lock{mutex_};
  add(failed, id, cause);
}

void account_holds::add(const request& failed, std::uint64_t id, error_code cause) {
  for (auto& account : economy::accounts_of(failed)) {
    holds_all_ = holds_all_ || causes_.size() == max_holds;
    if (holds_all_) return;
    const auto [place, is_new] = causes_.try_emplace({std::move(account), id}, cause);
    if (is_new) by_id_.emplace(id, place);
  }
}

std::optional<result> account_holds::turn_away(const request& next, std::uint64_t id) {
  const std::scoped_lock lock{mutex_};
  if (causes_.empty()) return std::nullopt;
  if (holds_all_) return economy::fail_behind(next, causes_.begin()->second);
  for (const auto& account : economy::accounts_of(next)) {
    const auto held = causes_.lower_bound({account, 0});
    if (held == causes_.end() || held->first.first != account) continue;
    add(next, id, held->second);
    return economy::fail_behind(next, held->second);
  }
  return std::nullopt;
}

void account_holds::release(std::uint64_t id) {
  const std::scoped_lock lock{mutex_};
  while (const auto released = by_id_.extract(id)) causes_.erase(released.mapped());
  holds_all_ = holds_all_ && !causes_.empty();
}

}  // namespace bursar::actors
