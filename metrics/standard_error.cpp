#include "metrics/standard_error.hpp"

#include <thread>

#include <spdlog/async_logger.h>
#include <spdlog/details/null_mutex.h>
#include <spdlog/details/thread_pool.h>
#include <spdlog/sinks/base_sink.h>
#include <unistd.h>

namespace bursar::metrics {
namespace {

using namespace std::chrono_literals;

/// Not through stdio: the process's exit takes the lock of `stderr`, which a blocked write would hold.
class descriptor_sink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
  void sink_it_(const spdlog::details::log_msg& message) override {
    const auto line = fmt::format("{}\n", message.payload);
    std::ignore = ::write(STDERR_FILENO, line.data(), line.size());
  }
  void flush_() override {}
};

struct writer {
  std::shared_ptr<spdlog::details::thread_pool> thread =
      std::make_shared<spdlog::details::thread_pool>(1024, 1);
  std::shared_ptr<spdlog::async_logger> lines = std::make_shared<spdlog::async_logger>(
      "bursar", std::make_shared<descriptor_sink>(), thread, spdlog::async_overflow_policy::overrun_oldest);
};

/// Null until the first line. It is never destroyed, since that would wait for a thread that may be blocked.
std::atomic<writer*> started = nullptr;

}  // namespace

void write_to_standard_error(std::string_view line) {
  static writer* const only = started = new writer;
  only->lines->log(spdlog::level::info, line);
}

void flush_standard_error() noexcept {
  auto* out = started.load();
  if (out == nullptr) return;
  // Once the thread has taken this from the queue, it has written all before it.
  out->lines->flush();
  const auto limit = std::chrono::steady_clock::now() + 500ms;
  while (out->thread->queue_size() != 0 && std::chrono::steady_clock::now() < limit) {
    std::this_thread::sleep_for(1ms);
  }
}

}  // namespace bursar::metrics
