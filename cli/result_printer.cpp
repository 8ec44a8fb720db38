#include "cli/result_printer.hpp"

#include <bursar/error.hpp>

#include "cli/posix.hpp"

namespace bursar::cli {
namespace {

constexpr std::size_t min_window = 64;

}  // namespace

result_printer::result_printer(std::size_t max_window, std::chrono::milliseconds deadline)
    : max_window_(max_window),
      deadline_(deadline),
      window_(std::min(min_window, max_window)),
      thread_([this] { print_in_order(); }) {}

bool result_printer::wait_for_room(std::chrono::milliseconds timeout) {
  std::unique_lock lock{mutex_};
  const bool room = room_.wait_for(lock, timeout, [&] { return places_.size() < window_; });
  if (!failure_.empty()) throw error{failure_};
  return room;
}

service::callback result_printer::next_place() {
  const std::scoped_lock lock{mutex_};
  auto* taken = &places_.emplace_back(place{std::chrono::steady_clock::now()});
  return [this, taken](result reply) { fill(*taken, std::move(reply)); };
}

void result_printer::fill(place& taken, result reply) {
  const auto latency = std::chrono::steady_clock::now() - taken.taken;
  const std::scoped_lock lock{mutex_};
  // A database that is down isn't helped by fewer requests, and would take a deadline for each window.
  if (latency < deadline_ / 8 || reply.error == error_code::database) {
    window_ = std::min(window_ + 1, max_window_);
  } else if (latency > deadline_ / 4 && window_ > min_window) {
    --window_;
  }
  taken.reply = std::move(reply);
  if (&taken == &places_.front()) head_ready_.notify_one();
}

void result_printer::print_in_order() {
  std::vector<result> ready;
  std::string lines;
  std::unique_lock lock{mutex_};
  while (true) {
    head_ready_.wait(lock, [&] { return places_.empty() ? closed_ : places_.front().reply.has_value(); });
    if (places_.empty()) return;
    for (; !places_.empty() && places_.front().reply; places_.pop_front()) {
      ready.push_back(std::move(*places_.front().reply));
    }
    auto failure = failure_;
    lock.unlock();
    room_.notify_one();
    lines.clear();
    for (const auto& reply : ready) {
      (lines += to_json(reply)) += '\n';
      ++counts_.at(static_cast<std::size_t>(reply.status));
    }
    ready.clear();
    try {
      if (failure.empty()) print(lines);
    } catch (const error& cause) {
      failure = cause.what();
    }
    lock.lock();
    failure_ = failure;
  }
}

bool result_printer::wait_until_printed(std::chrono::milliseconds timeout) {
  std::unique_lock lock{mutex_};
  return room_.wait_for(lock, timeout, [&] { return places_.empty(); });
}

void result_printer::close() {
  {
    const std::scoped_lock lock{mutex_};
    closed_ = true;
  }
  head_ready_.notify_one();
  if (thread_.joinable()) thread_.join();
}

result_printer::status_counts result_printer::finish() {
  close();
  if (!failure_.empty()) throw error{failure_};
  return counts_;
}

}  // namespace bursar::cli
