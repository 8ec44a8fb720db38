#include "actors/failure_order.hpp"

#include "economy/request/requests.hpp"

namespace bursar::actors {

result failure_order::failure_behind(const request& later, error_code cause) {
  return economy::reply_to(
      later, economy::status_of(cause) == status::unavailable ? cause : error_code::database,
      "an earlier request for one of its accounts failed: send that again, and then this");
}

bool failure_order::follows_failure(id later, const std::string& account) const {
  const std::scoped_lock lock{mutex_};
  if (first_block(account, effect::follow, later) != nullptr) return true;
  const auto found = lines_.find(account);
  if (found == lines_.end()) return false;
  const auto& [open, after, until] = found->second;
  return (later > after && later <= until) || (open.contains(later) && open.at(later));
}

bool failure_order::bars(id later, const result& reply) const {
  return reply.status == status::refused && !reply.replayed && follows_failure(later, reply.details.account);
}

void failure_order::join(id next, const std::string& account, bool follows_failure) {
  const std::scoped_lock lock{mutex_};
  auto& named = *lines_.try_emplace(account).first;
  named.second.open.emplace_hint(named.second.open.end(), next, follows_failure);
  open_[next].push_back(&named);
}

void failure_order::leave(id ended) {
  const std::scoped_lock lock{mutex_};
  const auto found = open_.extract(ended);
  if (!found) return;
  for (auto* named : found.mapped()) {
    named->second.open.erase(ended);
    if (named->second.open.empty()) lines_.erase(lines_.find(named->first));
  }
}

std::set<failure_order::id> failure_order::fail(id first, culprit at_fault) {
  const std::scoped_lock lock{mutex_};
  std::set<id> behind;
  if (!open_.contains(first)) return behind;
  for (std::vector unvisited{first}; !unvisited.empty();) {
    const auto failed = unvisited.back();
    unvisited.pop_back();
    for (auto* named : open_.at(failed)) {
      auto& [open, after, until] = named->second;
      if (effect_on(named->first, at_fault) == effect::follow) {
        const bool has_earlier_followers = open.begin()->first <= until;
        after = has_earlier_followers ? std::min(after, failed) : failed;
        until = open.rbegin()->first;
      } else if (const auto next = open.upper_bound(failed);
                 next != open.end() && behind.insert(next->first).second) {
        unvisited.push_back(next->first);
      }
    }
  }
  return behind;
}

std::optional<failure_order::id> failure_order::first_in_the_way(const std::string& account) const {
  const std::scoped_lock lock{mutex_};
  const auto own = lines_.find(account);
  if (own == lines_.end()) return std::nullopt;
  const auto is_stranger = [&](const auto& each) { return !own->second.open.contains(each.first); };
  // What isn't behind one of its requests in a line isn't behind a later one either.
  std::set<const named_line*> searched{&*own};
  for (const auto& [suspect, follows] : own->second.open) {
    for (const auto* other : open_.at(suspect)) {
      const auto& open = other->second.open;
      if (searched.insert(other).second && std::any_of(open.find(suspect), open.end(), is_stranger))
        return suspect;
    }
  }
  return std::nullopt;
}

void failure_order::block(const request& failed, id number, error_code cause, culprit at_fault) {
  const std::scoped_lock lock{mutex_};
  add_blocks(failed, number, cause, at_fault);
}

void failure_order::add_blocks(const request& failed, id number, error_code cause, culprit at_fault) {
  for (auto& account : economy::accounts_of(failed)) {
    blocks_all_ = blocks_all_ || blocks_.size() == max_blocks;
    if (blocks_all_) return;
    const auto does = effect_on(account, at_fault);
    const auto [place, is_new] =
        blocks_.try_emplace({std::move(account), does, number}, reason{cause, at_fault.has_value()});
    if (is_new) blocks_by_id_.emplace(number, place);
  }
}

const failure_order::reason* failure_order::first_block(const std::string& account, effect does,
                                                        id next) const {
  const auto found = blocks_.lower_bound({account, does, 0});
  if (found == blocks_.end()) return nullptr;
  const auto& [its_account, its_effect, failed] = found->first;
  return its_account == account && its_effect == does && failed <= next ? &found->second : nullptr;
}

std::optional<result> failure_order::turn_away(const request& next, id number) {
  const std::scoped_lock lock{mutex_};
  if (blocks_.empty()) return std::nullopt;
  if (blocks_all_) return failure_behind(next, blocks_.begin()->second.cause);
  for (const auto& account : economy::accounts_of(next)) {
    const auto* why = first_block(account, effect::fail, number);
    if (why == nullptr) continue;
    add_blocks(next, number, why->cause, why->has_culprit ? culprit{account} : culprit{});
    return failure_behind(next, why->cause);
  }
  return std::nullopt;
}

std::optional<std::string> failure_order::culprit_of(id failed) const {
  const std::scoped_lock lock{mutex_};
  std::optional<std::string> found;
  for (auto [each, end] = blocks_by_id_.equal_range(failed); each != end; ++each) {
    const auto& [place, why] = *each->second;
    if (!why.has_culprit) return std::nullopt;
    if (std::get<effect>(place) == effect::fail) return std::get<std::string>(place);
    found = "";
  }
  return found;
}

void failure_order::release(id failed) {
  const std::scoped_lock lock{mutex_};
  while (const auto released = blocks_by_id_.extract(failed)) blocks_.erase(released.mapped());
  blocks_all_ = blocks_all_ && !blocks_.empty();
}

void failure_order::reopen(id resent) {
  {
    const std::scoped_lock lock{mutex_};
    for (auto own = blocks_by_id_.lower_bound(resent); own != blocks_by_id_.end() && own->first == resent;
         ++own) {
      const auto& account = std::get<std::string>(own->second->first);
      auto later = blocks_.upper_bound({account, effect::fail, resent});
      const auto last = blocks_.lower_bound({account, effect::follow, 0});
      std::vector<block_map::iterator> behind;
      for (; later != last; ++later) behind.push_back(later);
      for (const auto& each : behind) let_follow(each);
    }
  }
  release(resent);
}

void failure_order::let_follow(block_map::iterator blocked) {
  auto listed = blocks_by_id_.lower_bound(std::get<id>(blocked->first));
  while (listed->second != blocked) ++listed;
  auto node = blocks_.extract(blocked);
  std::get<effect>(node.key()) = effect::follow;
  if (const auto moved = blocks_.insert(std::move(node)); moved.inserted) {
    listed->second = moved.position;
  } else {
    blocks_by_id_.erase(listed);
  }
}

}  // namespace bursar::actors
