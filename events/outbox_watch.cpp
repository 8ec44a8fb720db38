#include "events/outbox_watch.hpp"

namespace bursar::events {

std::optional<std::vector<event>> outbox_watch::next(persistence::store& db) {
  auto [ids, events, left_out] = reader_.read_after(db, std::max(cursor_, settled_), given_in_part_, given_);
  if (ids.empty() && !events.empty()) {
    for (const auto& each : events) given_in_part_.insert(each.id);
    return std::move(events);
  }
  for (const auto& id : left_out) given_in_part_.erase(id);
  if (!ids.empty()) {
    cursor_ = ids.back();
    given_.insert(ids.begin(), ids.end());
    while (given_.size() > max_remembered) settle(*given_.begin());
    return std::move(events);
  }
  given_in_part_.clear();
  for (; !ends_.empty() && ends_.front().first + look_back < pass_began_; ends_.pop_front())
    settle(ends_.front().second);
  pass_began_ = std::chrono::steady_clock::now();
  ends_.emplace_back(pass_began_, std::exchange(cursor_, 0));
  return std::nullopt;
}

void outbox_watch::settle(std::int64_t id) {
  settled_ = std::max(settled_, id);
  given_.erase(given_.begin(), given_.upper_bound(settled_));
}

}  // namespace bursar::events
