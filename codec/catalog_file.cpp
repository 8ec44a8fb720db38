#include "codec/catalog_file.hpp"

#include <set>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "codec/catalog/sections.hpp"
#include "codec/names.hpp"
#include "codec/time.hpp"

namespace bursar::codec {
namespace {

using economy::catalog;

economy::calendar read_calendar(const toml_value& table) {
  table.allow_only({"time_zone", "day_starts", "week_starts"});
  economy::calendar calendar;
  if (const auto zone = table.optional("time_zone")) {
    const auto name = zone->text();
    // The library also takes paths and "localtime", which would mean another zone on each machine.
    const bool portable =
        name != "localtime" && !name.starts_with('/') && name.find_first_of(".:") == std::string::npos;
    const auto loaded = portable ? load_time_zone(name) : std::nullopt;
    if (!loaded) {
      zone->reject(
          fmt::format("unknown time zone {}; use a name such as \"Asia/Seoul\"", economy::in_quotes(name)));
    }
    calendar.time_zone = *loaded;
  }
  if (const auto starts = table.optional("day_starts")) {
    const auto time = starts->node().value_exact<toml::time>();
    if (!time || time->nanosecond != 0)
      starts->reject("must be a time of day with no quotes, such as 05:00:00");
    calendar.day_starts = std::chrono::seconds{(time->hour * 60 + time->minute) * 60 + time->second};
  }
  if (const auto starts = table.optional("week_starts")) {
    const auto day = named<absl::Weekday>(absl::AsciiStrToLower(starts->text()));
    if (!day) starts->reject(R"(must be a day of the week in full, such as "wednesday")");
    calendar.week_starts = *day;
  }
  return calendar;
}

std::vector<std::string> read_uncapped(const toml_value& list) {
  constexpr std::size_t max_ids = 1024;
  std::set<std::string> ids;
  for (const auto& element : list.elements()) {
    const auto number = element.node().value_exact<std::int64_t>();
    const auto id = number ? std::to_string(*number) : element.text();
    if (const auto fault = economy::id_fault(id, economy::max_id_bytes)) element.reject("the id " + *fault);
    if (id.find('*') < id.size() - 1) element.reject(R"(a * can only end a prefix, as in "guild:*")");
    ids.insert(id);
  }
  if (ids.size() > max_ids) list.reject(R"(names more than 1024 accounts; use a prefix, such as "guild:*")");
  return {ids.begin(), ids.end()};
}

}  // namespace

catalog parse_catalog(std::string_view toml, std::string_view file_name, std::size_t piece_bytes) {
  if (toml.size() > max_catalog_bytes)
    throw decode_error{fmt::format("{}: a catalog is at most 16 MiB", file_name)};
  const catalog_document document{toml, file_name, piece_bytes};
  const auto root = document.root();
  root.allow_only({"calendar", "accounts", "assets", "pools", "tables", "offers", "rewards"});

  catalog parsed;
  if (const auto calendar = root.optional("calendar")) parsed.calendar = read_calendar(*calendar);
  if (const auto accounts = root.optional("accounts")) {
    accounts->allow_only({"uncapped"});
    if (const auto list = accounts->optional("uncapped")) parsed.uncapped = read_uncapped(*list);
  }
  read_assets(document, parsed);
  read_tables(document, parsed);
  read_deals(document, parsed);
  if (parsed.assets.empty()) root.reject("a catalog must declare an asset, such as [assets.gold]");
  parsed.build_index();
  return parsed;
}

}  // namespace bursar::codec
