#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include <bursar/settings.hpp>

#include "metrics/printable.hpp"

namespace bursar::metrics {

/// For a log line or a result.
inline const char* cause_of(const std::exception& failure) {
  return dynamic_cast<const std::bad_alloc*>(&failure) != nullptr ? "out of memory" : failure.what();
}

/// An engine's or a client's log. It is thread-safe, and never throws.
class log {
 public:
  /// Each topic gets this many lines in each window. The next line after that says how many were left out.
  static constexpr int lines_per_window = 5;
  static constexpr std::chrono::seconds window{10};

  /// An empty `out` means standard error.
  explicit log(logger out);
  ~log();

  /// `topic` is one of a few fixed words. Control characters in `line` are escaped.
  void write(log_level, std::string_view topic, std::string_view line) noexcept;

 private:
  struct budget {
    std::chrono::steady_clock::time_point window_ends;
    int written = 0;
    std::size_t left_out = 0;
  };

  bool is_standard_error_;
  logger out_;
  std::mutex mutex_;
  std::map<std::string, budget, std::less<>> budgets_;
};

}  // namespace bursar::metrics
