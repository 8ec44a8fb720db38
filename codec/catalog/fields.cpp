#include <algorithm>

#include <fmt/format.h>

#include "codec/catalog/sections.hpp"
#include "codec/time.hpp"

namespace bursar::codec {

std::vector<std::pair<std::string, toml_value>> section(const toml_value& parent, std::string_view name) {
  const auto table = parent.optional(name);
  if (!table) return {};
  auto members = table->members();
  for (const auto& [id, value] : members) {
    if (const auto fault = economy::catalog_id_fault(id)) value.reject("the id " + *fault);
  }
  return members;
}

std::string read_id(const toml_value& value) {
  auto id = value.text();
  if (const auto fault = economy::catalog_id_fault(id)) value.reject("the id " + *fault);
  return id;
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

economy::cycle read_cycle(const toml_value& value) {
  const auto length = parse_cycle(value.node().value_or(""));
  if (!length)
    value.reject(
        R"(must be "day", "week", "month" or "ever", or a duration from "1s" to "3650d", such as "3h")");
  return *length;
}

economy::annotations read_annotations(const toml_value& table) {
  constexpr std::size_t max_tags = 16;
  economy::annotations notes;
  if (const auto tags = table.optional("tags")) {
    for (const auto& element : tags->elements()) {
      auto tag = element.text();
      if (const auto fault = economy::id_fault(tag, economy::max_id_bytes)) element.reject("a tag " + *fault);
      if (std::ranges::count(notes.tags, tag) == 0) notes.tags.push_back(std::move(tag));
      if (notes.tags.size() > max_tags) tags->reject("has more than 16 tags");
    }
  }
  if (const auto data = table.optional("data")) {
    notes.data = data->text();
    if (const auto fault = economy::data_fault(notes.data)) data->reject(*fault);
  }
  return notes;
}

void require_asset(const std::string& asset, const toml_value& value, const economy::catalog& known) {
  if (known.pools.contains(asset)) value.reject("a pool can't be granted; name one of its assets");
  if (!known.assets.contains(asset))
    value.reject(fmt::format("undeclared asset {}", economy::in_quotes(asset)));
}

}  // namespace bursar::codec
