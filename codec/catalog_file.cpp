#include "codec/catalog_file.hpp"

#include <set>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "codec/catalog/document.hpp"
#include "codec/catalog/sections.hpp"
#include "codec/names.hpp"
#include "codec/time.hpp"

namespace bursar::codec {
namespace {

using economy::catalog;

economy::calendar read_calendar(const toml_value& table) {
  table.allow_only({"time_zone", "day_starts", "week_starts"});
  economy::calendar calendar;
  table.with("time_zone", [&](const toml_value& zone) {
    const auto name = zone.text();
    // The library also takes paths and "localtime", which would mean another zone on each machine.
    const bool portable =
        name != "localtime" && !name.starts_with('/') && name.find_first_of(".:") == std::string::npos;
    const auto loaded = portable ? load_time_zone(name) : std::nullopt;
    if (!loaded) {
      zone.reject(
          fmt::format("unknown time zone {}; use a name such as \"Asia/Seoul\"", economy::in_quotes(name)));
    }
    calendar.time_zone = *loaded;
  });
  table.with("day_starts", [&](const toml_value& starts) {
    const auto time = starts.node().value_exact<toml::time>();
    if (!time || time->nanosecond != 0)
      starts.reject("must be a time of day with no quotes, such as 05:00:00");
    calendar.day_starts = std::chrono::seconds{(time->hour * 60 + time->minute) * 60 + time->second};
  });
  table.with("week_starts", [&](const toml_value& starts) {
    const auto day = named<absl::Weekday>(absl::AsciiStrToLower(starts.text()));
    if (!day) starts.reject(R"(must be a day of the week in full, such as "wednesday")");
    calendar.week_starts = *day;
  });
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

void read_plain_sections(const catalog_parts& parts, catalog& into) {
  std::set<std::string> seen;
  const auto claim = [&](const toml_value& section) {
    if (!seen.insert(section.path()).second) section.reject(declared_twice);
  };
  for (const auto& part : parts) {
    const auto root = part->root();
    if (!root) continue;
    root->allow_only({"calendar", "accounts", "assets", "pools", "bags", "tables", "offers", "rewards"});
    root->with("calendar", [&](const toml_value& calendar) {
      claim(calendar);
      into.calendar = read_calendar(calendar);
    });
    root->with("accounts", [&](const toml_value& accounts) {
      claim(accounts);
      accounts.allow_only({"uncapped"});
      if (const auto list = accounts.optional("uncapped")) into.uncapped = read_uncapped(*list);
    });
  }
}

/// Throws those of the parts that can't be read or, with `all`, those of any.
void throw_faults(const catalog_parts& parts, bool all) {
  std::vector<std::string> lines;
  std::size_t count = 0;
  for (const auto& part : parts) {
    if (!all && part->is_readable()) continue;
    count += part->faults().count();
    std::ranges::move(part->faults().listed(part->name()), std::back_inserter(lines));
  }
  if (count == 0) return;
  if (count > economy::max_faults_named) {
    lines.resize(economy::max_faults_named);
    lines.push_back(fmt::format("and {} more", count - economy::max_faults_named));
  }
  throw faulty_catalog{std::move(lines)};
}

}  // namespace

faulty_catalog::faulty_catalog(std::vector<std::string> found)
    : decode_error(fmt::format("{}", fmt::join(found, "; "))), faults(std::move(found)) {}

catalog read_catalog(const catalog_parts& parts) {
  throw_faults(parts, false);
  catalog parsed;
  read_plain_sections(parts, parsed);
  read_assets(parts, parsed);
  read_bags(parts, parsed);
  read_tables(parts, parsed);
  read_deals(parts, parsed);
  throw_faults(parts, false);
  if (parsed.assets.empty())
    parts.front()->faults().add(1, "a catalog must declare an asset, such as [assets.gold]");
  throw_faults(parts, true);
  parsed.build_index();
  return parsed;
}

catalog parse_catalog(std::string_view toml, std::string_view file_name, std::size_t piece_bytes) {
  if (toml.size() > max_catalog_bytes)
    throw faulty_catalog{{fmt::format("{}: a catalog is at most 16 MiB", file_name)}};
  catalog_parts parts;
  parts.push_back(std::make_unique<catalog_document>(toml, std::string{file_name}, piece_bytes));
  return read_catalog(parts);
}

}  // namespace bursar::codec
