#include "metrics/log.hpp"

#include <array>
#include <utility>

#include <fmt/chrono.h>

#include "metrics/standard_error.hpp"

namespace bursar::metrics {
namespace {

void to_standard_error(log_level level, std::string_view line) {
  static constexpr std::array levels{"info", "warning", "error"};
  write_to_standard_error(fmt::format("{:%FT%TZ} bursar {}: {}", fmt::gmtime(std::time(nullptr)),
                                      levels.at(static_cast<std::size_t>(level)), line));
}

}  // namespace

log::log(logger out) : is_standard_error_(!out), out_(out ? std::move(out) : to_standard_error) {}

log::~log() {
  if (is_standard_error_ && !budgets_.empty()) flush_standard_error();
}

void log::write(log_level level, std::string_view topic, std::string_view line) noexcept try {
  std::size_t left_out = 0;
  {
    const std::scoped_lock lock{mutex_};
    auto& spent = budgets_[std::string{topic}];
    if (const auto now = std::chrono::steady_clock::now(); now >= spent.window_ends) {
      spent.window_ends = now + window;
      spent.written = 0;
    }
    if (spent.written == lines_per_window) {
      ++spent.left_out;
      return;
    }
    ++spent.written;
    left_out = std::exchange(spent.left_out, 0);
  }
  out_(level,
       printable(line) + (left_out == 0 ? "" : fmt::format(" ({} such lines were left out)", left_out)));
} catch (...) {
  // A failing logger has nowhere to be reported, and must not fail a commit.
}

}  // namespace bursar::metrics
