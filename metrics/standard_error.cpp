#include "metrics/standard_error.hpp"

#include <condition_variable>

#include <spdlog/async_logger.h>
#include <spdlog/details/null_mutex.h>
#include <spdlog/details/thread_pool.h>
#include <spdlog/sinks/base_sink.h>
#include <unistd.h>

namespace bursar::metrics {
namespace {

using namespace std::chrono_literals;

class writer final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  void add(std::string_view line) {
    std::unique_lock lock{counting_};
    lines_->log(spdlog::level::info, line);
    ++added_;
    // As long as the reader keeps up, a line is out before what it tells of, and no crash loses it.
    if (!is_stalled_) is_stalled_ = !wait_for_all(lock, 100ms);
  }

  void wait_for_all(std::chrono::milliseconds limit) {
    std::unique_lock lock{counting_};
    wait_for_all(lock, limit);
  }

 private:
  bool wait_for_all(std::unique_lock<std::mutex>& lock, std::chrono::milliseconds limit) {
    return progress_.wait_for(lock, limit, [this, count = added_] { return handled() >= count; });
  }

  std::size_t handled() { return written_ + thread_->overrun_counter(); }

  /// Not through stdio: the process's exit takes the lock of `stderr`, which a blocked write would hold.
  void sink_it_(const spdlog::details::log_msg& message) override {
    const auto line = fmt::format("{}\n", message.payload);
    std::ignore = ::write(STDERR_FILENO, line.data(), line.size());
    const std::scoped_lock lock{counting_};
    ++written_;
    is_stalled_ = is_stalled_ && handled() < added_;
    progress_.notify_all();
  }

  void flush_() override {}

  std::mutex counting_;
  std::condition_variable progress_;
  std::size_t added_ = 0;
  std::size_t written_ = 0;
  bool is_stalled_ = false;
  std::shared_ptr<spdlog::details::thread_pool> thread_ =
      std::make_shared<spdlog::details::thread_pool>(1024, 1);
  std::shared_ptr<spdlog::async_logger> lines_ = std::make_shared<spdlog::async_logger>(
      "bursar", spdlog::sink_ptr{this, [](auto*) {}}, thread_, spdlog::async_overflow_policy::overrun_oldest);
};

/// Null until the first line. It is never destroyed, since that would wait for a thread that may be blocked.
std::atomic<writer*> started = nullptr;

}  // namespace

void write_to_standard_error(std::string_view line) {
  static writer* const only = started = new writer;
  only->add(line);
}

void flush_standard_error() noexcept {
  if (auto* out = started.load()) out->wait_for_all(500ms);
}

}  // namespace bursar::metrics
