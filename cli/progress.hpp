#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <utility>

#include <fmt/format.h>
#include <unistd.h>

namespace bursar::cli {

/// One line on standard error that is redrawn as work goes on. It shows only on a terminal.
class progress {
 public:
  explicit progress(std::string_view unit, bool wanted = true)
      : unit_(unit), shown_(wanted && isatty(STDERR_FILENO) != 0) {}
  progress(const progress&) = delete;
  progress& operator=(const progress&) = delete;
  ~progress() { clear(); }

  /// With a `fraction` of the whole, it draws a bar.
  void update(std::int64_t done, std::optional<double> fraction) {
    constexpr std::size_t width = 30;
    const auto now = std::chrono::steady_clock::now();
    if (!shown_ || now < next_draw_) return;
    next_draw_ = now + std::chrono::milliseconds{100};
    std::string bar;
    if (fraction) {
      const auto part = std::clamp(*fraction, 0.0, 1.0);
      bar = fmt::format("[{:<{}}] {:3.0f}% ", std::string(static_cast<std::size_t>(part * width), '#'), width,
                        part * 100);
    }
    std::fputs(fmt::format("\r{}{} {}\x1b[K", bar, done, unit_).c_str(), stderr);
    drawn_ = true;
  }

  void clear() {
    if (std::exchange(drawn_, false)) std::fputs("\r\x1b[K", stderr);
  }

 private:
  std::string_view unit_;
  bool shown_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point next_draw_{};
};

}  // namespace bursar::cli
