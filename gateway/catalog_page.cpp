#include "gateway/catalog_page.hpp"

#include <fmt/format.h>

#include "codec/odds.hpp"
#include "economy/request/requests.hpp"
#include "gateway/routes.hpp"

namespace bursar::http {

void catalog_page::serve(site::responder respond) {
  constexpr std::size_t max_waiting = 64;
  const std::scoped_lock lock{mutex_};
  if (waiting_.size() == max_waiting || is_closed_)
    return respond(to_reply(economy::plain_result(error_code::overloaded, "too many calls are waiting")));
  waiting_.push_back(std::move(respond));
  called_.notify_one();
}

void catalog_page::close() {
  {
    const std::scoped_lock lock{mutex_};
    is_closed_ = true;
  }
  called_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void catalog_page::answer_callers() {
  std::unique_lock lock{mutex_};
  while (true) {
    called_.wait(lock, [&] { return is_closed_ || !waiting_.empty(); });
    if (waiting_.empty()) return;
    auto callers = std::exchange(waiting_, {});
    lock.unlock();
    const auto answer = current();
    for (auto& respond : callers) respond(answer);
    lock.lock();
  }
}

reply catalog_page::current() {
  // Any read brings the engine's catalog up to date.
  const auto read = economy_.submit({.op = lookup{.source = "console"}}).get();
  if (!read.ok()) return to_reply(read);
  if (const auto latest = actors::engine_access::catalog_of(economy_); latest != shown_) {
    json_ = fmt::format("{{\"catalog\":{},\"odds\":{}}}\n", codec::to_json(latest->terms),
                        codec::to_json(codec::disclose(latest->terms)));
    shown_ = latest;
  }
  return {200, json_};
}

}  // namespace bursar::http
