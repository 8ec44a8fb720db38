#include "cli/result_printer.hpp"

#include <bursar/error.hpp>

namespace bursar::cli {
namespace {

constexpr std::size_t max_window = 4096;
constexpr std::chrono::milliseconds signal_check{50};
constexpr std::size_t max_unprinted_items = 32'768;

std::size_t items_of(const result& reply) {
  return reply.transactions.size() + reply.steps.size() + reply.offers.size() + reply.rewards.size();
}

}  // namespace

result_printer::result_printer(const settings& chosen, const stop_signals& stop, format as_text)
    : max_lines_(std::min({max_window, chosen.max_pending, chosen.max_pending_per_account})),
      stop_(stop),
      format_(std::move(as_text)),
      window_(max_lines_, chosen.deadline),
      thread_([this] { print_in_order(); }) {}

bool result_printer::has_room() const {
  return window_.has_room() && places_.size() < max_lines_ && unprinted_items_ < max_unprinted_items;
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

service::callback result_printer::next_place(const request& asked) {
  const std::scoped_lock lock{mutex_};
  auto* taken = &places_.emplace_back(place{window_.add(asked)});
  return [this, taken](result reply) { fill(*taken, std::move(reply)); };
}

void result_printer::fill(place& taken, result reply) {
  const std::scoped_lock lock{mutex_};
  window_.remove(taken.sent, reply);
  unprinted_items_ += items_of(reply);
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
      unprinted_items_ -= items_of(*places_.front().reply);
      ready.push_back(std::move(*places_.front().reply));
    }
    auto failure = failure_;
    lock.unlock();
    room_.notify_one();
    lines.clear();
    for (const auto& reply : ready) {
      lines += format_(reply);
      ++counts_.at(static_cast<std::size_t>(reply.status));
    }
    ready.clear();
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
