#include "economy/catalog/calendar.hpp"

#include <absl/time/civil_time.h>

namespace bursar::economy {
namespace {

absl::CivilDay first_day_after(period length, absl::CivilDay day) {
  if (length == period::week) return absl::NextWeekday(day, absl::Weekday::monday);
  if (length == period::month) return absl::CivilDay{absl::CivilMonth{day} + 1};
  return day + 1;
}

}  // namespace

std::optional<timestamp> calendar::end_of(period length, timestamp instant) const {
  if (length == period::ever) return std::nullopt;
  const auto moment = absl::FromUnixMillis(instant.time_since_epoch().count());
  // Local time can run backwards, so compare instants, from a day that surely began before this one.
  auto day = absl::ToCivilDay(moment, time_zone) - 2;
  while (true) {
    day = first_day_after(length, day);
    const auto begins = absl::FromCivil(absl::CivilSecond{day} + day_starts.count(), time_zone);
    if (begins > moment) return timestamp{std::chrono::milliseconds{absl::ToUnixMillis(begins)}};
  }
}

bool calendar::has_ended(period length, timestamp earlier, timestamp now) const {
  const auto end = end_of(length, earlier);
  return end && now >= *end;
}

}  // namespace bursar::economy
