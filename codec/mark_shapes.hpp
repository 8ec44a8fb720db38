// The stored form of each mark. All begin with the same three fields, of which `count` means what the type
// makes of it.
#pragma once

#include "codec/shapes.hpp"

namespace bursar::codec {

namespace marks = economy::marks;

void describe(auto& v, like<economy::period_counts> auto& x) {
  v.required("day", x.day);
  v.required("week", x.week);
  v.required("month", x.month);
  v.required("ever", x.ever);
}

void describe_mark(auto& v, auto&& count, auto& at, auto& sequence) {
  v.required("count", count);
  v.required("at", at);
  v.required("sequence", sequence);
}

void describe(auto& v, like<marks::freeze> auto& x) {
  auto reach = static_cast<amount>(x.reach);
  describe_mark(v, reach, x.at, x.sequence);
  if constexpr (!std::is_const_v<std::remove_reference_t<decltype(x)>>)
    x.reach = economy::freeze_reach{reach};
}

void describe(auto& v, like<marks::limit> auto& x) {
  describe_mark(v, x.bought, x.at, x.sequence);
  v.optional("until", x.until);
  v.optional("counts", x.counts);
  v.optional("since", x.since);
  v.optional("first", x.first);
}

void describe(auto& v, like<marks::periodic_claim> auto& x) {
  describe_mark(v, amount{1}, x.at, x.sequence);
  v.optional("until", x.until);
}

void describe(auto& v, like<marks::draws> auto& x) {
  describe_mark(v, x.made, x.at, x.sequence);
  v.optional("pity", x.pity);
}

void describe(auto& v, like<marks::on_hold> auto& x) {
  describe_mark(v, x.units, x.at, x.sequence);
}

void describe(auto& v, like<marks::debt> auto& x) {
  describe_mark(v, x.owed, x.at, x.sequence);
}

void describe(auto& v, like<marks::regen> auto& x) {
  describe_mark(v, amount{0}, x.counted_to, x.sequence);
}

void describe(auto& v, like<marks::expiries> auto& x) {
  describe_mark(v, amount{0}, x.at, x.sequence);
  v.optional("lots", x.lots);
}

void describe(auto& v, like<marks::paid> auto& x) {
  describe_mark(v, x.units, x.at, x.sequence);
  v.optional("oldest", x.oldest);
}

void describe(auto& v, like<marks::refunds> auto& x) {
  describe_mark(v, x.first, x.at, x.sequence);
}

void describe(auto& v, like<marks::plan> auto& x) {
  describe_mark(v, x.id, x.at, x.sequence);
}

void describe(auto& v, like<marks::first_lapse> auto& x) {
  describe_mark(v, amount{0}, x.at, x.sequence);
  v.optional("until", x.due);
}

void describe(auto& v, like<marks::idle_span> auto& x) {
  describe_mark(v, x.from_version, x.at, x.sequence);
  v.optional("version", x.to_version);
}

void describe(auto& v, like<marks::unknown> auto& x) {
  describe_mark(v, x.count, x.at, x.sequence);
}

/// To be read, it must have its type already.
void describe(auto& v, like<economy::mark> auto& x) {
  std::visit([&](auto& typed) { describe(v, typed); }, x);
}

/// The value of a record whose kind has been read.
struct value_of_kind {
  economy::mark_record& record;
};

void describe(auto& v, value_of_kind& x) {
  describe(v, x.record.value.emplace(economy::blank_mark(x.record.id.kind)));
}

void describe(auto& v, like<economy::mark_record> auto& x) {
  v.required("kind", x.id.kind);
  v.required("name", x.id.name);
  if constexpr (std::is_const_v<std::remove_reference_t<decltype(x)>>) {
    v.optional("value", x.value);
  } else {
    value_of_kind value{x};
    v.optional("value", value);
  }
}

}  // namespace bursar::codec
