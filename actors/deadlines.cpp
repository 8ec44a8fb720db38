#include "actors/deadlines.hpp"

namespace bursar::actors {

void deadlines::watch(const call_ptr& added) {
  while (!entries_.empty() && entries_.front().call.expired()) entries_.pop_front();
  // One slow call at the front mustn't keep an entry for every call after it.
  if (entries_.size() / 2 > max_pending_)
    std::erase_if(entries_, [](const entry& e) { return e.call.expired(); });
  entries_.push_back({added->deadline(), added});
}

void deadlines::expire(instant now, error_code error, std::string_view message) {
  std::erase_if(in_doubt_, [](const auto& doubt) { return doubt.second.expired(); });
  for (; !entries_.empty(); entries_.pop_front()) {
    const auto late = entries_.front().call.lock();
    if (!late) continue;
    if (entries_.front().due > now) break;
    std::pair key{late->request().account, economy::unique_key(late->request())};
    const bool twin_in_doubt = in_doubt_.contains(key);
    if (late->give_up(error, message, twin_in_doubt) && !twin_in_doubt)
      in_doubt_.emplace(std::move(key), late);
  }
}

std::optional<instant> deadlines::next() const {
  if (entries_.empty()) return std::nullopt;
  return entries_.front().due;
}

}  // namespace bursar::actors
