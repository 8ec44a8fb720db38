#include "codec/time.hpp"

#include <array>
#include <charconv>

#include <absl/time/time.h>
#include <fmt/compile.h>

#include <bursar/error.hpp>

#include "codec/names.hpp"
#include "economy/request/limits.hpp"

namespace bursar::codec {
namespace {

using namespace std::chrono_literals;

constexpr auto units = std::to_array<std::pair<std::string_view, std::chrono::seconds>>(
    {{"d", 24h}, {"h", 1h}, {"m", 1min}, {"s", 1s}});

}  // namespace

std::string format_time(timestamp time) {
  const auto midnight = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date{midnight};
  const std::chrono::hh_mm_ss clock{time - midnight};
  return fmt::format(FMT_COMPILE("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z"), int{date.year()},
                     unsigned{date.month()}, unsigned{date.day()}, clock.hours().count(),
                     clock.minutes().count(), clock.seconds().count(), clock.subseconds().count());
}

std::optional<timestamp> parse_time(std::string_view text) {
  absl::Time time;
  if (!absl::ParseTime(absl::RFC3339_full, std::string{text}, &time, nullptr)) return std::nullopt;
  const auto year = absl::ToCivilYear(time, absl::UTCTimeZone()).year();
  if (year < 1 || year > 9999) return std::nullopt;
  return timestamp{std::chrono::milliseconds{absl::ToUnixMillis(time)}};
}

std::string format_duration(std::chrono::seconds length) {
  const auto& [name, unit] =
      *std::ranges::find_if(units, [&](const auto& each) { return length % each.second == 0s; });
  return fmt::format("{}{}", length / unit, name);
}

std::optional<std::chrono::seconds> parse_duration(std::string_view text) {
  std::int64_t count = 0;
  const std::string_view suffix{std::from_chars(text.begin(), text.end(), count).ptr, text.end()};
  for (const auto& [name, unit] : units) {
    if (name == suffix && count >= 1 && count <= economy::max_duration / unit) return count * unit;
  }
  return std::nullopt;
}

std::string format_cycle(economy::cycle length) {
  if (const auto* period = std::get_if<economy::period>(&length)) return std::string{name_of(*period)};
  return format_duration(std::get<std::chrono::seconds>(length));
}

std::optional<economy::cycle> parse_cycle(std::string_view text) {
  if (const auto period = named<economy::period>(text)) return *period;
  return parse_duration(text);
}

std::optional<absl::TimeZone> load_time_zone(const std::string& name) {
  absl::TimeZone zone;
  if (absl::LoadTimeZone(name, &zone)) return zone;
  if (absl::LoadTimeZone("Europe/Lisbon", &zone)) return std::nullopt;
  throw error{"this machine has no time zone data: install the package tzdata, or correct TZDIR"};
}

}  // namespace bursar::codec
