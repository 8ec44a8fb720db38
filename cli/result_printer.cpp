#include "cli/result_printer.hpp"

#include <bursar/error.hpp>

namespace bursar::cli {
namespace {

/// Of the weight in flight: a few commits' worth.
constexpr std::size_t max_window = 4096;
/// A line that waits for its account's earlier ones keeps the lines after it from being printed.
constexpr std::size_t max_unprinted_lines = 16'384;
constexpr std::chrono::milliseconds signal_check{50};
constexpr std::size_t max_unprinted_bytes = std::size_t{16} << 20U;

}  // namespace

result_printer::result_printer(const settings& chosen, const stop_signals& stop, format as_text)
    : max_lines_(std::min({max_unprinted_lines, chosen.max_pending, chosen.max_pending_per_account})),
      stop_(stop),
      format_(std::move(as_text)),
      window_(std::min(max_lines_, max_window), chosen.deadline),
      thread_([this] { print_in_order(); }) {}

bool result_printer::has_room() const {
  return window_.has_room() && places_.size() < max_lines_ && unprinted_bytes_ < max_unprinted_bytes;
}

bool result_printer::wait_for_room() {
  std::unique_lock lock{mutex_};
  while (failure_.empty() && !has_room()) {
    if (stop_.wait({})) return false;
    room_.wait_for(lock, signal_check);
  }
  if (!failure_.empty()) throw error{failure_};
  return true;
}

service::callback result_printer::next_place(const request& asked, const economy::catalog& terms) {
  const std::scoped_lock lock{mutex_};
  auto* taken = &places_.emplace_back(place{window_.add(asked, terms), places_taken_++});
  return [this, taken](const result& reply) { fill(*taken, reply); };
}

void result_printer::fill(place& taken, const result& reply) {
  auto text = format_(reply, taken.number);
  const std::scoped_lock lock{mutex_};
  window_.remove(taken.sent, reply, economy::work_of(reply));
  ++counts_.at(static_cast<std::size_t>(reply.status));
  unprinted_bytes_ += text.size();
  taken.text = std::move(text);
  if (&taken == &places_.front()) head_ready_.notify_one();
  if (window_.has_much_room()) room_.notify_one();
}

void result_printer::print_in_order() {
  constexpr std::size_t bytes_at_once = std::size_t{1} << 20U;
  std::string lines;
  std::unique_lock lock{mutex_};
  while (true) {
    head_ready_.wait(lock, [&] { return places_.empty() ? closed_ : places_.front().text.has_value(); });
    if (places_.empty()) return;
    for (lines.clear(); !places_.empty() && places_.front().text && lines.size() < bytes_at_once;
         places_.pop_front())
      lines += *places_.front().text;
    unprinted_bytes_ -= lines.size();
    auto failure = failure_;
    lock.unlock();
    room_.notify_one();
    try {
      if (failure.empty()) print(lines, std::bind_front(&stop_signals::keeps_waiting, &stop_));
    } catch (const error& cause) {
      failure = cause.what();
    }
    lock.lock();
    failure_ = failure;
  }
}

bool result_printer::wait_until_printed() {
  std::unique_lock lock{mutex_};
  while (!room_.wait_for(lock, signal_check, [&] { return places_.empty(); })) {
    if (stop_.wait({})) return false;
  }
  return true;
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
