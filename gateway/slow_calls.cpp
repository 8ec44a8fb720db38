#include "gateway/slow_calls.hpp"

#include <bursar/error.hpp>

#include "economy/request/requests.hpp"
#include "gateway/routes.hpp"
#include "metrics/log.hpp"

namespace bursar::http {

void slow_calls::serve(std::string_view target, site::responder respond) {
  constexpr std::size_t max_waiting = 64;
  const std::scoped_lock lock{mutex_};
  if (waiting_.size() == max_waiting || is_closed_)
    return respond(to_reply(economy::plain_result(error_code::overloaded, "too many calls are waiting")));
  if (!waiting_.contains(std::string{target})) order_.emplace_back(target);
  waiting_.emplace(target, std::move(respond));
  called_.notify_one();
}

void slow_calls::close() {
  {
    const std::scoped_lock lock{mutex_};
    is_closed_ = true;
  }
  called_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void slow_calls::answer_callers() {
  std::unique_lock lock{mutex_};
  while (true) {
    called_.wait(lock, [&] { return is_closed_ || !order_.empty(); });
    if (order_.empty()) return;
    const auto target = std::move(order_.front());
    order_.pop_front();
    std::vector<site::responder> callers;
    while (auto next = waiting_.extract(target)) callers.push_back(std::move(next.mapped()));
    const bool is_closed = is_closed_;
    lock.unlock();
    const auto shared = is_closed
                            ? to_reply(economy::plain_result(error_code::stopping, "the gateway is stopping"))
                            : answer(target);
    for (auto& respond : callers) respond(shared);
    lock.lock();
  }
}

reply slow_calls::answer(const std::string& target) const try {
  return answer_(target);
} catch (const settings_error& cause) {
  return turn_away(400, cause.what());
} catch (const std::exception& cause) {
  return to_reply(economy::plain_result(error_code::database, metrics::cause_of(cause)));
}

}  // namespace bursar::http
