#include "codec/catalog/written.hpp"

#include <sstream>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "codec/catalog_file.hpp"
#include "codec/json.hpp"
#include "codec/names.hpp"
#include "codec/time.hpp"

namespace bursar::codec {
namespace {

using economy::catalog;

toml::time as_time_of_day(std::chrono::milliseconds since_midnight) {
  const std::chrono::hh_mm_ss clock{since_midnight};
  return {clock.hours().count(), clock.minutes().count(), clock.seconds().count(),
          std::chrono::nanoseconds{clock.subseconds()}.count()};
}

class field_writer {
 public:
  explicit field_writer(absl::TimeZone zone = absl::UTCTimeZone()) : zone_(zone) {}

  field_writer& add(std::string_view name, auto value) {
    fields_.insert(name, std::move(value));
    return *this;
  }
  field_writer& add_if(bool is_said, std::string_view name, auto value) {
    return is_said ? add(name, std::move(value)) : *this;
  }
  field_writer& flag(std::string_view name, bool is_set) { return add_if(is_set, name, true); }
  field_writer& text(std::string_view name, const std::string& value) {
    return add_if(!value.empty(), name, value);
  }

  field_writer& list(std::string_view name, const std::vector<std::string>& texts) {
    return add_if(!texts.empty(), name, as_written(texts));
  }

  field_writer& goods(std::string_view name, const amounts& values, bool even_if_empty = false) {
    if (values.empty() && !even_if_empty) return *this;
    field_writer each;
    for (const auto& [id, units] : values) each.add(id, units);
    return add(name, each.take());
  }

  field_writer& time(std::string_view name, std::optional<timestamp> value) {
    return value ? add(name, as_written(*value, zone_)) : *this;
  }

  field_writer& notes(const economy::annotations& said) {
    return text("name", said.name).list("tags", said.tags).text("data", said.data);
  }

  field_writer& deal(const economy::deal_terms& terms) {
    goods("grants", terms.grants, terms.draws.empty() && terms.refills.empty());
    goods("draws", terms.draws).list("refills", terms.refills);
    time("starts", terms.starts).time("ends", terms.ends);
    goods("requires", terms.required).goods("unless", terms.unless);
    return add_if(terms.was.has_value(), "was", terms.was.value_or("")).notes(terms.notes);
  }

  toml::table take() {
    fields_.is_inline(true);
    return std::move(fields_);
  }

 private:
  absl::TimeZone zone_;
  toml::table fields_;
};

toml::table table_as_written(const std::string& id, const economy::table_terms& terms) {
  field_writer entries;
  for (const auto& [name, entry] : terms.entries) entries.add(name, as_written(entry, terms));
  toml::array rules;
  for (auto rule : terms.pity) {
    if (rule.counter == economy::own_counter(id, rule.entry)) rule.counter.clear();
    rules.push_back(as_written(rule));
  }
  return field_writer{}
      .add("entries", entries.take())
      .add_if(!terms.pity.empty(), "pity", std::move(rules))
      .add_if(terms.was.has_value(), "was", terms.was.value_or(""))
      .take();
}

/// Calls `begin` with the name of each section, and then `add` with each of its members. So no more than one
/// id's nodes are in memory.
void write_sections(const catalog& terms, const auto& begin, const auto& add) {
  const auto section = [&](std::string_view name, const auto& all) {
    begin(name);
    for (const auto& [id, each] : all) add(id, as_written(each));
  };
  begin("calendar");
  for (const auto& [name, value] : as_written(terms.calendar)) add(std::string{name.str()}, value);
  begin("accounts");
  add("uncapped", as_written(terms.uncapped));
  section("assets", terms.assets);
  section("pools", terms.pools);
  section("bags", terms.bags);
  begin("tables");
  for (const auto& [id, table] : terms.tables) add(id, table_as_written(id, table));
  section("offers", terms.offers);
  section("rewards", terms.rewards);
}

void write_value(std::ostream& text, const toml::node& value);

/// The library would leave a key with an apostrophe bare.
void write_pair(std::ostream& text, std::string_view key, const toml::node& value) {
  const auto is_bare = [](char each) {
    return absl::ascii_isalnum(static_cast<unsigned char>(each)) || each == '_' || each == '-';
  };
  std::ranges::all_of(key, is_bare) ? void(text << key) : write_value(text, toml::value{std::string{key}});
  write_value(text << " = ", value);
}

/// On one line.
void write_value(std::ostream& text, const toml::node& value) {
  const auto* before = " ";
  if (const auto* fields = value.as_table(); fields != nullptr && !fields->empty()) {
    text << '{';
    for (const auto& [name, each] : *fields)
      write_pair(text << std::exchange(before, ", "), name.str(), each);
    text << " }";
  } else if (const auto* list = value.as_array(); list != nullptr && !list->empty()) {
    text << '[';
    for (const auto& each : *list) write_value(text << std::exchange(before, ", "), each);
    text << " ]";
  } else if (fields != nullptr) {
    text << "{}";
  } else {
    text << toml::toml_formatter{value, toml::format_flags::allow_unicode_strings};
  }
}

}  // namespace

toml::table as_written(const economy::calendar& days) {
  return field_writer{}
      .add("time_zone", days.time_zone.name())
      .add("day_starts", as_time_of_day(days.day_starts))
      .add("week_starts", name_of(days.week_starts))
      .take();
}

toml::table as_written(const economy::asset_terms& terms, absl::TimeZone zone) {
  field_writer fields{zone};
  fields.flag("tradable", terms.tradable).flag("unique", terms.unique).flag("paid", terms.paid);
  fields.add_if(terms.max != max_amount, "max", terms.max).goods("overflow", terms.overflow_into);
  fields.add_if(terms.discards_overflow && terms.overflow_into.empty(), "overflow", "discard");
  if (const auto& regen = terms.regen) {
    fields.add("regen", field_writer{}
                            .add("every", format_duration(regen->every))
                            .add("amount", regen->units)
                            .add("up_to", regen->up_to)
                            .text("plus", regen->plus)
                            .take());
  }
  fields.time("expires", terms.expires).goods("becomes", terms.becomes).flag("extends", terms.extends);
  if (const auto lasts = terms.unique ? terms.item_lasts : terms.lasts)
    fields.add("lasts", format_duration(*lasts));
  if (terms.initial) fields.add("initial", *terms.initial);
  fields.add_if(terms.stack != 1, "stack", terms.stack);
  if (const auto& ceiling = terms.ceiling) {
    field_writer bounds;
    bounds.add_if(ceiling->in_request != max_amount || !ceiling->in_period, "request", ceiling->in_request);
    if (ceiling->in_period) bounds.add("account", *ceiling->in_period).add("per", format_cycle(ceiling->per));
    fields.add("ceiling", bounds.take());
  }
  return fields.notes(terms.notes).take();
}

toml::table as_written(const economy::bag_terms& bag) {
  return field_writer{}.list("assets", bag.assets).add("slots", bag.slots).text("plus", bag.plus).take();
}

toml::table as_written(const economy::offer_terms& terms, absl::TimeZone zone) {
  field_writer fields{zone};
  fields.goods("price", terms.price, true).deal(terms);
  fields.add_if(!terms.available, "available", false).flag("profitable", terms.profitable);
  fields.flag("overflow", terms.overflows);
  if (const auto& limit = terms.limit) {
    fields.add("limit", field_writer{}
                            .add("count", limit->count)
                            .add("per", format_cycle(limit->per))
                            .text("counter", limit->counter)
                            .take());
  }
  if (terms.stock && terms.restocks()) {
    fields.add("stock",
               field_writer{}.add("count", *terms.stock).add("per", format_cycle(terms.stock_per)).take());
  } else if (terms.stock) {
    fields.add("stock", *terms.stock);
  }
  return fields.take();
}

toml::table as_written(const economy::reward_terms& terms, absl::TimeZone zone) {
  field_writer fields{zone};
  if (terms.every) fields.add("every", format_cycle(*terms.every));
  return fields.deal(terms).flag("exclusive", terms.exclusive).goods("list_price", terms.list_price).take();
}

toml::table as_written(const economy::table_entry& entry, const economy::table_terms& of) {
  field_writer grants;
  for (const auto& [asset, range] : entry.grants)
    range.low == range.high ? grants.add(asset, range.low)
                            : grants.add(asset, toml::array{range.low, range.high});
  return field_writer{}
      .add(of.is_box ? "count" : "weight", entry.weight)
      .add_if(!entry.grants.empty(), "grants", grants.take())
      .text("table", entry.table)
      .take();
}

toml::table as_written(const economy::pity_rule& rule) {
  return field_writer{}
      .add("entry", rule.entry)
      .add("hard", rule.hard)
      .add_if(rule.soft != 0, "soft", rule.soft)
      .add_if(rule.soft != 0, "ramp", rule.ramp)
      .text("counter", rule.counter)
      .list("also", rule.also)
      .take();
}

toml::date_time as_written(timestamp time, absl::TimeZone zone) {
  const auto offset =
      std::chrono::minutes{zone.At(absl::FromUnixMillis(time.time_since_epoch().count())).offset / 60};
  time += offset;
  const auto midnight = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date{midnight};
  return {{int{date.year()}, unsigned{date.month()}, unsigned{date.day()}},
          as_time_of_day(time - midnight),
          toml::time_offset{0, offset.count()}};
}

toml::array as_written(const std::vector<std::string>& texts) {
  toml::array list;
  list.insert(list.end(), texts.begin(), texts.end());
  return list;
}

std::string to_plain_text(const toml::node& value) {
  if (const auto* text = value.as_string()) return text->get();
  if (const auto* number = value.as_integer()) return std::to_string(number->get());
  std::ostringstream text;
  text << toml::toml_formatter{value};
  return std::move(text).str();
}

std::string to_json(const toml::node& value) {
  std::vector<std::string> parts;
  if (const auto* fields = value.as_table()) {
    for (const auto& [name, each] : *fields)
      parts.push_back(json_string(std::string{name.str()}) + ':' + to_json(each));
    return fmt::format("{{{}}}", fmt::join(parts, ","));
  }
  if (const auto* list = value.as_array()) {
    for (const auto& each : *list) parts.push_back(to_json(each));
    return fmt::format("[{}]", fmt::join(parts, ","));
  }
  return value.is_number() || value.is_boolean() ? to_plain_text(value) : json_string(to_plain_text(value));
}

std::string to_toml(const catalog& terms) {
  std::ostringstream text;
  const auto begin = [&](std::string_view section) {
    text << (text.tellp() == 0 ? "[" : "\n[") << section << "]\n";
  };
  write_sections(terms, begin, [&](const std::string& id, const toml::node& value) {
    write_pair(text, id, value);
    text << '\n';
    if (std::cmp_greater(std::streamoff{text.tellp()}, max_catalog_bytes))
      throw faulty_catalog{{"a catalog is at most 16 MiB, as one file of TOML"}};
  });
  return std::move(text).str();
}

std::string to_public_json(const catalog& terms) {
  auto json = fmt::format(R"({{"version":{})", terms.version);
  std::string_view end_of_section;
  const auto begin = [&](std::string_view section) {
    json += fmt::format(R"({},"{}":{{)", std::exchange(end_of_section, "}"), section);
  };
  write_sections(terms, begin, [&](const std::string& id, const toml::node& value) {
    json += fmt::format("{}{}:{}", json.ends_with('{') ? "" : ",", json_string(id), to_json(value));
  });
  return json + "}}";
}

}  // namespace bursar::codec
