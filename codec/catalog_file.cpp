#include "codec/catalog_file.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "codec/names.hpp"
#include "codec/toml_table.hpp"

namespace bursar::codec {
namespace {

using economy::catalog;
using economy::quoted;

/// The members of a section, such as `[offers]`, whose names are ids.
std::vector<std::pair<std::string, toml_value>> section(const toml_value& root, std::string_view name) {
  const auto table = root.optional(name);
  if (!table) return {};
  auto members = table->members();
  for (const auto& [id, value] : members) {
    if (const auto fault = economy::catalog_id_fault(id)) value.reject("the id " + *fault);
  }
  return members;
}

economy::period read_period(const toml_value& value) {
  const auto length = named<economy::period>(value.text());
  if (!length) value.reject(R"(must be "day", "week", "month" or "ever")");
  return *length;
}

timestamp read_instant(const toml_value& value) {
  const auto given = value.node().value_exact<toml::date_time>();
  if (!given || !given->offset)
    value.reject("must be a date and time with an offset and no quotes, such as 2026-12-24T00:00:00Z");
  using namespace std::chrono;
  const auto& [date, time, offset] = *given;
  return sys_days{year{date.year} / date.month / date.day} + hours{time.hour} +
         minutes{time.minute - offset->minutes} + seconds{time.second} +
         floor<milliseconds>(nanoseconds{time.nanosecond});
}

economy::calendar read_calendar(const toml_value& table) {
  table.allow_only({"time_zone", "day_starts"});
  economy::calendar calendar;
  if (const auto zone = table.optional("time_zone")) {
    const auto name = zone->text();
    // The library also takes paths and "localtime", which would mean another zone on each machine.
    const bool portable =
        name != "localtime" && !name.starts_with('/') && name.find_first_of(".:") == std::string::npos;
    if (!portable || !absl::LoadTimeZone(name, &calendar.time_zone)) {
      zone->reject(fmt::format("unknown time zone {}; use a name such as \"Asia/Seoul\"", quoted(name)));
    }
  }
  if (const auto starts = table.optional("day_starts")) {
    const auto time = starts->node().value_exact<toml::time>();
    if (!time || time->nanosecond != 0)
      starts->reject("must be a time of day with no quotes, such as 05:00:00");
    calendar.day_starts = std::chrono::seconds{(time->hour * 60 + time->minute) * 60 + time->second};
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

economy::asset_terms read_asset(const toml_value& table) {
  table.allow_only({"tradable", "max", "overflow", "unique"});
  economy::asset_terms terms;
  if (const auto unique = table.optional("unique")) terms.unique = unique->boolean();
  if (const auto tradable = table.optional("tradable")) terms.tradable = tradable->boolean();
  if (const auto max = table.optional("max")) terms.max = max->integer(1, max_amount);
  if (const auto overflow = table.optional("overflow")) {
    terms.discards_overflow = overflow->text() == "discard";
    if (!terms.discards_overflow && overflow->text() != "refuse")
      overflow->reject(R"(must be "discard" or "refuse")");
  }
  return terms;
}

std::vector<std::string> read_pool(const toml_value& list, const catalog& known) {
  std::vector<std::string> assets;
  for (const auto& element : list.elements()) {
    auto asset = element.text();
    if (!known.assets.contains(asset)) element.reject(fmt::format("undeclared asset {}", quoted(asset)));
    if (known.is_unique(asset))
      element.reject(fmt::format("{} is unique, and a pool takes by count", quoted(asset)));
    if (std::ranges::count(assets, asset) != 0) element.reject(fmt::format("names {} twice", quoted(asset)));
    assets.push_back(std::move(asset));
  }
  if (assets.empty() || assets.size() > economy::max_assets) list.reject("must name 1 to 64 assets");
  return assets;
}

enum class side { price, goods };

amounts read_amounts(const toml_value& table, const catalog& known, side use) {
  amounts values;
  for (const auto& [id, value] : table.members()) {
    const bool is_pool = known.pools.contains(id);
    if (is_pool && use == side::goods) value.reject("a pool can't be granted; name one of its assets");
    if (!is_pool && !known.assets.contains(id)) value.reject(fmt::format("undeclared asset {}", quoted(id)));
    values[id] = value.integer(use == side::price ? 0 : 1, max_amount);
  }
  values = economy::without_zeros(std::move(values));
  if (values.size() > economy::max_assets) table.reject("names more than 64 assets");
  const auto most_items = use == side::price ? amount{economy::max_items_named} : economy::max_items_made;
  if (known.count_items(values) > most_items)
    table.reject(fmt::format("has more units of unique assets than the {} that a request can", most_items) +
                 (use == side::price ? " name" : " make"));
  return values;
}

economy::offer_terms read_offer(const toml_value& table, const catalog& known) {
  table.allow_only({"price", "grants", "available", "starts", "ends", "limit", "stock"});
  economy::offer_terms terms;
  terms.price = read_amounts(table.required("price"), known, side::price);
  terms.grants = read_amounts(table.required("grants"), known, side::goods);
  if (const auto available = table.optional("available")) terms.available = available->boolean();
  if (const auto starts = table.optional("starts")) terms.starts = read_instant(*starts);
  if (const auto ends = table.optional("ends")) {
    terms.ends = read_instant(*ends);
    if (terms.starts && terms.ends <= terms.starts) ends->reject("must be after starts");
  }
  if (const auto limit = table.optional("limit")) {
    limit->allow_only({"count", "per"});
    terms.limit = {limit->required("count").integer(1, max_amount), read_period(limit->required("per"))};
  }
  if (const auto stock = table.optional("stock")) terms.stock = stock->integer(0, max_amount);
  return terms;
}

economy::reward_terms read_reward(const toml_value& table, const catalog& known) {
  table.allow_only({"grants", "every", "exclusive"});
  economy::reward_terms terms;
  terms.grants = read_amounts(table.required("grants"), known, side::goods);
  if (const auto every = table.optional("every")) terms.every = read_period(*every);
  if (const auto exclusive = table.optional("exclusive")) {
    terms.exclusive = exclusive->boolean();
    if (terms.exclusive && terms.every)
      exclusive->reject("a periodic reward has no source, so it can't be exclusive");
  }
  return terms;
}

}  // namespace

catalog parse_catalog(std::string_view toml, std::string_view file_name) {
  if (toml.size() > max_catalog_bytes)
    throw decode_error{fmt::format("{}: a catalog is at most 16 MiB", file_name)};
  const auto document = parse_toml(toml, file_name);
  const toml_value root{document, ""};
  root.allow_only({"calendar", "accounts", "assets", "pools", "offers", "rewards"});

  catalog parsed;
  if (const auto calendar = root.optional("calendar")) parsed.calendar = read_calendar(*calendar);
  if (const auto accounts = root.optional("accounts")) {
    accounts->allow_only({"uncapped"});
    if (const auto list = accounts->optional("uncapped")) parsed.uncapped = read_uncapped(*list);
  }
  for (const auto& [id, table] : section(root, "assets")) parsed.assets[id] = read_asset(table);
  for (const auto& [id, list] : section(root, "pools")) {
    if (parsed.assets.contains(id)) list.reject("an asset has this id already");
    parsed.pools[id] = read_pool(list, parsed);
  }
  for (const auto& [id, table] : section(root, "offers")) parsed.offers[id] = read_offer(table, parsed);
  for (const auto& [id, table] : section(root, "rewards")) parsed.rewards[id] = read_reward(table, parsed);
  if (parsed.assets.empty()) root.reject("a catalog must declare an asset, such as [assets.gold]");
  return parsed;
}

}  // namespace bursar::codec
