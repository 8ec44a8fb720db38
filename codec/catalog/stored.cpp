// The stored form of a catalog.
#include "codec/stored.hpp"

#include "codec/json_output.hpp"
#include "codec/msgpack_output.hpp"
#include "codec/reader.hpp"
#include "codec/writer.hpp"

namespace bursar::codec {

void describe(auto& v, like<economy::calendar> auto& x) {
  v.required("time_zone", x.time_zone);
  v.required("day_starts", x.day_starts);
  v.optional("week_starts", x.week_starts, x.week_starts != absl::Weekday::monday);
}

void describe(auto& v, like<economy::annotations> auto& x) {
  v.optional("tags", x.tags);
  v.optional("data", x.data);
  v.optional("name", x.name);
}

void describe(auto& v, like<economy::regen_terms> auto& x) {
  v.required("every", x.every);
  v.required("amount", x.units);
  v.required("up_to", x.up_to);
  v.optional("plus", x.plus);
}

void describe(auto& v, like<economy::regen_phase> auto& x) {
  v.required("since", x.since);
  v.optional("terms", x.terms);
}

void describe(auto& v, like<economy::ceiling_terms> auto& x) {
  v.optional("request", x.in_request, x.in_request != max_amount);
  v.optional("account", x.in_period);
  v.optional("per", x.per, x.in_period.has_value());
}

void describe(auto& v, like<economy::asset_terms> auto& x) {
  v.optional("tradable", x.tradable);
  v.optional("max", x.max, x.max != max_amount);
  v.optional("discards_overflow", x.discards_overflow);
  v.optional("unique", x.unique);
  v.optional("overflow_into", x.overflow_into);
  v.optional("regen", x.regen);
  v.optional("expires", x.expires);
  v.optional("becomes", x.becomes);
  v.optional("lasts", x.lasts);
  v.optional("extends", x.extends);
  v.optional("regen_phases", x.regen_phases);
  v.optional("has_lots", x.has_lots);
  v.optional("paid", x.paid);
  v.optional("paid_since", x.paid_since);
  v.optional("ceiling", x.ceiling);
  v.optional("item_lasts", x.item_lasts);
  v.optional("initial", x.initial);
  v.optional("stack", x.stack, x.stack != 1);
  describe(v, x.notes);
}

void describe(auto& v, like<economy::bag_terms> auto& x) {
  v.required("assets", x.assets);
  v.required("slots", x.slots);
  v.optional("plus", x.plus);
}

void describe_deal(auto& v, auto& x) {
  v.required("grants", x.grants);
  v.optional("draws", x.draws);
  v.optional("refills", x.refills);
  v.optional("starts", x.starts);
  v.optional("ends", x.ends);
  v.optional("requires", x.required);
  v.optional("unless", x.unless);
  v.optional("was", x.was);
  describe(v, x.notes);
}

void describe(auto& v, like<economy::purchase_limit> auto& x) {
  v.required("count", x.count);
  v.required("per", x.per);
  v.optional("counter", x.counter);
}

void describe(auto& v, like<economy::offer_terms> auto& x) {
  v.required("price", x.price);
  describe_deal(v, x);
  v.optional("available", x.available, !x.available);
  v.optional("limit", x.limit);
  v.optional("stock", x.stock);
  v.optional("stock_per", x.stock_per, x.restocks());
  v.optional("profitable", x.profitable);
  v.optional("overflows", x.overflows);
}

void describe(auto& v, like<economy::reward_terms> auto& x) {
  describe_deal(v, x);
  v.optional("every", x.every);
  v.optional("exclusive", x.exclusive);
  v.optional("list_price", x.list_price);
}

void describe(auto& v, like<economy::unit_range> auto& x) {
  v.required("low", x.low);
  v.required("high", x.high);
}

void describe(auto& v, like<economy::table_entry> auto& x) {
  v.required("weight", x.weight);
  v.optional("grants", x.grants);
  v.optional("table", x.table);
}

void describe(auto& v, like<economy::pity_rule> auto& x) {
  v.required("entry", x.entry);
  v.required("counter", x.counter);
  v.required("hard", x.hard);
  v.optional("soft", x.soft);
  v.optional("ramp", x.ramp);
  v.optional("also", x.also);
}

void describe(auto& v, like<economy::table_terms> auto& x) {
  v.required("entries", x.entries);
  v.optional("pity", x.pity);
  v.required("total_weight", x.total_weight);
  v.optional("most_items", x.most_items);
  v.optional("box", x.is_box);
  v.optional("was", x.was);
}

void describe(auto& v, like<economy::count_names> auto& x) {
  v.optional("stored_as", x.stored_as);
  v.optional("follows", x.follows);
  v.optional("last_names", x.last_names);
}

void describe(auto& v, like<economy::first_ids> auto& x) {
  v.required("first_ids", x.by_id);
}

void describe(auto& v, like<economy::lineage> auto& x) {
  v.optional("offers", x.offers.by_id);
  v.optional("rewards", x.rewards.by_id);
  v.optional("tables", x.tables.by_id);
  v.required("limits", x.limits);
  v.required("pity", x.pity);
  v.optional("boxes", x.boxes);
  v.optional("box_prizes", x.box_prizes);
}

void describe(auto& v, like<economy::catalog> auto& x) {
  v.required("version", x.version);
  v.required("calendar", x.calendar);
  v.required("assets", x.assets);
  v.required("pools", x.pools);
  v.required("offers", x.offers);
  v.required("rewards", x.rewards);
  v.required("dropped_rewards", x.dropped_rewards);
  v.optional("uncapped", x.uncapped);
  v.optional("tables", x.tables);
  v.optional("bags", x.bags);
  v.optional("calendar_has_moved", x.calendar_has_moved);
  v.optional("lineage", x.lineage, x.lineage != economy::lineage{});
}

std::string encode(const economy::catalog& value) {
  return write<msgpack_output>(value);
}

std::string to_json(const economy::catalog& value) {
  return write<json_output>(value);
}

economy::catalog decode_catalog(std::string_view bytes) {
  msgpack::zone zone;
  economy::catalog value;
  reader{}.read(parse_msgpack(bytes, zone), value);
  value.build_index();
  return value;
}

}  // namespace bursar::codec
