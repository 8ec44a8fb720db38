#include <algorithm>

#include <fmt/format.h>

#include "codec/catalog/sections.hpp"
#include "codec/time.hpp"

namespace bursar::codec {

void for_each_id(const catalog_parts& parts, std::string_view section, const economy::catalog& known,
                 const catalog_part::member_visitor& visit) {
  for (const auto& part : parts) {
    part->for_each(section, known, [&](const std::string& id, const toml_value& value) {
      check_id(id, value);
      visit(id, value);
    });
  }
}

void check_id(const std::string& id, const toml_value& value) {
  if (const auto fault = economy::catalog_id_fault(id)) value.reject("the id " + *fault);
}

std::string read_id(const toml_value& value) {
  auto id = value.text();
  check_id(id, value);
  return id;
}

std::vector<std::string> read_ids(const toml_value& list, std::size_t most,
                                  const catalog_part::member_visitor& check) {
  const auto elements = list.elements();
  if (elements.empty() || elements.size() > most) list.reject(fmt::format("must name 1 to {} ids", most));
  std::set<std::string> ids;
  for (const auto& element : elements) {
    element.attempt([&] {
      const auto [id, is_new] = ids.insert(read_id(element));
      if (!is_new) element.reject(fmt::format("names {} twice", economy::in_quotes(*id)));
      check(*id, element);
    });
  }
  return {ids.begin(), ids.end()};
}

economy::former_id former_ids::read(const toml_value& table) {
  economy::former_id was;
  table.with("was", [&](const toml_value& value) {
    was = value.text().empty() ? "" : read_id(value);
    if (!was->empty() && !named_.try_emplace(*was, value.path(), value.place()).second)
      value.reject("another has this was, and only one can take over the counts");
  });
  return was;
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
  constexpr std::size_t max_name_bytes = 256;
  economy::annotations notes;
  table.with("name", [&](const toml_value& name) {
    notes.name = name.text();
    if (const auto fault = notes.name.empty() ? std::nullopt : economy::id_fault(notes.name, max_name_bytes))
      name.reject(*fault);
  });
  table.with("tags", [&](const toml_value& tags) {
    for (const auto& element : tags.elements()) {
      auto tag = element.text();
      if (const auto fault = economy::id_fault(tag, economy::max_id_bytes)) element.reject("a tag " + *fault);
      if (std::ranges::count(notes.tags, tag) == 0) notes.tags.push_back(std::move(tag));
      if (notes.tags.size() > max_tags) tags.reject("has more than 16 tags");
    }
  });
  table.with("data", [&](const toml_value& data) {
    notes.data = data.text();
    if (const auto fault = economy::data_fault(notes.data)) data.reject(*fault);
  });
  return notes;
}

void require_asset(const std::string& asset, const toml_value& value, const economy::catalog& known) {
  if (known.pools.contains(asset)) value.reject("a pool can't be granted; name one of its assets");
  if (!known.assets.contains(asset))
    value.reject(fmt::format("undeclared asset {}", economy::in_quotes(asset)));
}

}  // namespace bursar::codec
