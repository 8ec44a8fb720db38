#include "economy/catalog/calendar.hpp"

#include <absl/time/civil_time.h>

namespace bursar::economy {
namespace {

constexpr absl::CivilDay first_numbered_day{1970, 1, 1};

absl::Time beginning_of(absl::CivilDay day, const calendar& terms) {
  return absl::FromCivil(absl::CivilSecond{day} + terms.day_starts.count(), terms.time_zone);
}

absl::CivilDay day_of(timestamp instant, const calendar& terms) {
  const auto moment = absl::FromUnixMillis(instant.time_since_epoch().count());
  // Local time can run backwards, so compare instants, from a day that surely began before this one.
  auto day = absl::ToCivilDay(moment, terms.time_zone) - 2;
  while (beginning_of(day + 1, terms) <= moment) ++day;
  return day;
}

}  // namespace

std::string format_day(day_number date) {
  return absl::FormatCivilTime(first_numbered_day + date);
}

std::optional<day_number> parse_day(std::string_view text) {
  constexpr std::size_t date_bytes = 10;
  absl::CivilDay day;
  if (text.size() != date_bytes || !absl::ParseCivilTime(std::string{text}, &day)) return std::nullopt;
  return day - first_numbered_day;
}

calendar_day calendar::day_at(timestamp instant) const {
  const auto day = day_of(instant, *this);
  const auto start_of = [this](absl::CivilDay each) {
    return timestamp{std::chrono::milliseconds{absl::ToUnixMillis(beginning_of(each, *this))}};
  };
  return {day - first_numbered_day, start_of(day), start_of(day + 1)};
}

std::optional<timestamp> calendar::end_of(cycle length, timestamp instant) const {
  if (const auto* duration = std::get_if<std::chrono::seconds>(&length)) return instant + *duration;
  if (length == cycle{period::ever}) return std::nullopt;
  const auto day = day_of(instant, *this);
  auto next = day + 1;
  if (length == cycle{period::week}) next = absl::NextWeekday(day, week_starts);
  if (length == cycle{period::month}) next = absl::CivilDay{absl::CivilMonth{day} + 1};
  return timestamp{std::chrono::milliseconds{absl::ToUnixMillis(beginning_of(next, *this))}};
}

bool calendar::has_ended(cycle length, timestamp earlier, timestamp now) const {
  const auto end = end_of(length, earlier);
  return end && now >= *end;
}

timestamp calendar::start_of_day(timestamp instant, std::chrono::days later) const {
  return timestamp{std::chrono::milliseconds{
      absl::ToUnixMillis(beginning_of(day_of(instant, *this) + later.count(), *this))}};
}

std::string calendar::first_date_of(period length, timestamp instant) const {
  auto day = day_of(instant, *this);
  if (length == period::week) day = absl::PrevWeekday(day + 1, week_starts);
  if (length == period::month) day = absl::CivilDay{absl::CivilMonth{day}};
  return absl::FormatCivilTime(day);
}

}  // namespace bursar::economy
