#include "metrics/log.hpp"

#include <array>
#include <cstdio>
#include <utility>

#include <boost/locale/utf.hpp>
#include <fmt/chrono.h>

namespace bursar::metrics {
namespace {

void to_standard_error(log_level level, std::string_view line) {
  static constexpr std::array levels{"info", "warning", "error"};
  fmt::print(stderr, "{:%FT%TZ} bursar {}: {}\n", fmt::gmtime(std::time(nullptr)),
             levels.at(static_cast<std::size_t>(level)), line);
}

}  // namespace

log::log(logger out) : out_(out ? std::move(out) : to_standard_error) {}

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

std::string printable(std::string_view text) {
  namespace utf = boost::locale::utf;
  std::string safe;
  for (const auto* at = text.begin(); at != text.end();) {
    const auto* start = at;
    const auto point = utf::utf_traits<char>::decode(at, text.end());
    const bool control = point < 0x20 || (point >= 0x7f && point <= 0x9f);
    if (control || point == utf::illegal || point == utf::incomplete) {
      for (; start != at; ++start) safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(*start));
    } else {
      safe.append(start, at);
    }
  }
  return safe;
}

}  // namespace bursar::metrics
