#include "cli/catalog/times.hpp"

#include <array>
#include <set>

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "codec/time.hpp"

namespace bursar::cli {
namespace {

constexpr std::string_view safe_spelling = "format the column as yyyy-mm-dd hh:mm";

// Each of two that could give different days is here, so that a cell which fits both is refused.
constexpr std::array day_formats{"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y. %m. %d", "%d.%m.%Y", "%m/%d/%Y",
                                 "%d/%m/%Y", "%m-%d-%Y", "%d-%m-%Y", "%d-%b-%Y",   "%d %b %Y", "%b %d, %Y",
                                 "%m/%d/%y", "%d/%m/%y", "%d.%m.%y", "%d-%b-%y",   "%y/%m/%d", "%y.%m.%d"};
constexpr std::array clock_formats{"%H:%M", "%H:%M:%E*S", "%I:%M %p", "%I:%M:%S %p"};

std::optional<absl::Time> parse_as(const std::string& format, const std::string& text) {
  absl::Time time;
  return absl::ParseTime(format, text, &time, nullptr) ? std::optional{time} : std::nullopt;
}

std::set<absl::CivilDay> possible_days(const std::string& text) {
  constexpr int first_year = 1970;
  constexpr int last_year = 9999;
  std::set<absl::CivilDay> days;
  for (const auto* format : day_formats) {
    const auto time = parse_as(format, text);
    const auto day = absl::ToCivilDay(time.value_or(absl::InfinitePast()), absl::UTCTimeZone());
    if (day.year() >= first_year && day.year() <= last_year) days.insert(day);
    // The library takes the two digits 69 to 99 for the last century.
    if (time && day.year() < 2000 && std::string_view{format}.find("%y") != std::string_view::npos)
      days.emplace(day.year() + 100, day.month(), day.day());
  }
  return days;
}

/// Since midnight: by the clock or, if the text has an offset, in UTC.
std::optional<absl::Duration> read_clock(const std::string& text, bool has_offset) {
  for (const auto* format : clock_formats) {
    if (const auto time = parse_as(format + std::string{has_offset ? " %Ez" : ""}, text))
      return *time - absl::UnixEpoch();
  }
  return std::nullopt;
}

timestamp to_timestamp(absl::Time time) {
  return timestamp{std::chrono::milliseconds{absl::ToUnixMillis(time)}};
}

}  // namespace

std::variant<timestamp, std::string> time_in_cell(const std::string& cell,
                                                  const economy::calendar& calendar) {
  if (const auto exact = codec::parse_time(cell)) return *exact;
  auto text = absl::StrReplaceAll(cell, {{"\u00a0", " "}, {"\u202f", " "}, {"UTC", "Z"}});
  // Korean has these before the hour.
  if (absl::StrReplaceAll({{"오전", ""}}, &text) != 0) text += " AM";
  if (absl::StrReplaceAll({{"오후", ""}}, &text) != 0) text += " PM";
  const auto colon = text.find(':');
  const auto hour =
      colon == std::string::npos ? text.size() : text.find_last_not_of("0123456789", colon - 1) + 1;
  const auto date = text.substr(0, hour);
  const auto days = possible_days(date.substr(0, date.find_last_not_of(" ,.T") + 1));
  const auto clock = text.substr(hour);
  const auto in_utc = read_clock(clock, true);
  const auto by_the_clock = clock.empty() ? absl::ZeroDuration() : read_clock(clock, false);
  if (days.empty() || (!in_utc && !by_the_clock))
    return fmt::format("isn't a date and time: {}", safe_spelling);
  if (days.size() > 1)
    return fmt::format("is ambiguous, since it could be {}: {}",
                       absl::StrJoin(days, " or ", absl::StreamFormatter()), safe_spelling);
  if (clock.empty() && calendar.day_starts.count() != 0)
    return fmt::format("is ambiguous, since it could be midnight or the calendar's day_starts: {}",
                       safe_spelling);
  const absl::CivilSecond midnight = *days.begin();
  if (in_utc) return to_timestamp(absl::FromCivil(midnight, absl::UTCTimeZone()) + *in_utc);
  const auto since_midnight = by_the_clock.value();
  const auto local = calendar.time_zone.At(midnight + absl::ToInt64Seconds(since_midnight));
  if (local.kind != absl::TimeZone::TimeInfo::UNIQUE)
    return fmt::format("is skipped or repeated by daylight saving in {}: add an offset, such as +01:00",
                       calendar.time_zone.name());
  return to_timestamp(local.pre + since_midnight % absl::Seconds(1));
}

}  // namespace bursar::cli
