#include "codec/reader.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace bursar::codec {
namespace {

using economy::quoted;

template <std::size_t Index = 0>
operation blank_op(std::size_t index) {
  if constexpr (Index + 1 < std::variant_size_v<operation>) {
    if (index != Index) return blank_op<Index + 1>(index);
  }
  return operation{std::in_place_index<Index>};
}

}  // namespace

void reader::read(const msgpack::object& from, bool& value) {
  if (from.type != msgpack::type::BOOLEAN) throw decode_error{"must be true or false"};
  value = from.via.boolean;
}

void reader::read(const msgpack::object& from, std::int64_t& value) {
  const bool positive = from.type == msgpack::type::POSITIVE_INTEGER;
  if (positive && !std::in_range<std::int64_t>(from.via.u64)) throw decode_error{"is too large"};
  if (!positive && from.type != msgpack::type::NEGATIVE_INTEGER) {
    throw decode_error{"must be a whole number, written with no quotes, decimal point or exponent"};
  }
  value = from.via.i64;
}

void reader::read(const msgpack::object& from, std::string& value) {
  value = text_of(from);
}

void reader::read(const msgpack::object& from, timestamp& value) {
  std::int64_t milliseconds = 0;
  read(from, milliseconds);
  value = timestamp{std::chrono::milliseconds{milliseconds}};
}

void reader::read(const msgpack::object& from, std::chrono::seconds& value) {
  std::int64_t seconds = 0;
  read(from, seconds);
  value = std::chrono::seconds{seconds};
}

void reader::read(const msgpack::object& from, absl::TimeZone& value) {
  if (!absl::LoadTimeZone(std::string{text_of(from)}, &value)) {
    throw decode_error{fmt::format("{} is not in this machine's time zone data", quoted(text_of(from)))};
  }
}

void reader::read(const msgpack::object& from, operation& value) {
  const auto* name = std::ranges::find(economy::op_names, text_of(from));
  if (name == economy::op_names.end()) {
    throw decode_error{fmt::format("{} is unknown; the ops are {}", quoted(text_of(from)),
                                   fmt::join(economy::op_names, ", "))};
  }
  value = blank_op(static_cast<std::size_t>(name - economy::op_names.begin()));
}

void reader::read(const msgpack::object& from, error_code& value) {
  value = named<error_code>(text_of(from)).value_or(error_code::other);
}

void reader::read(const msgpack::object& from, id<std::string>& value) {
  switch (from.type) {
    case msgpack::type::POSITIVE_INTEGER: value.text = fmt::to_string(from.via.u64); break;
    case msgpack::type::NEGATIVE_INTEGER: value.text = fmt::to_string(from.via.i64); break;
    default: value.text = text_of(from);
  }
  if (value.text.empty()) throw decode_error{"is empty"};
}

void reader::read(const msgpack::object& from, economy::ledger_line& line) {
  const auto parts = elements_of(from);
  if (parts.size() < 3) throw decode_error{"a ledger line must hold an asset, a change and a balance"};
  read(parts[0], line.asset);
  read(parts[1], line.change);
  read(parts[2], line.balance_after);
}

reader::fields::fields(const reader& owner, const msgpack::object& from)
    : reader_(owner), members_(members_of(from)) {
  if (members_.size() > read_.size()) throw decode_error{"has too many fields"};
}

const msgpack::object_kv* reader::fields::take(std::string_view name) {
  const msgpack::object_kv* found = nullptr;
  for (std::size_t index = 0; index < members_.size(); ++index) {
    if (text_of(members_[index].key) != name) continue;
    if (found != nullptr) reject_repeat(name);
    found = &members_[index];
    read_.set(index);
  }
  return found;
}

void reader::fields::reject_unread() const {
  for (std::size_t index = 0; index < members_.size(); ++index) {
    if (!read_.test(index))
      throw decode_error{fmt::format("unknown field {}", quoted(text_of(members_[index].key)))};
  }
}

std::string_view reader::text_of(const msgpack::object& from) {
  if (from.type != msgpack::type::STR) throw decode_error{"must be text"};
  return {from.via.str.ptr, from.via.str.size};
}

std::span<const msgpack::object> reader::elements_of(const msgpack::object& from) {
  if (from.type != msgpack::type::ARRAY) throw decode_error{"must be a list"};
  return {from.via.array.ptr, from.via.array.size};
}

std::span<const msgpack::object_kv> reader::members_of(const msgpack::object& from) {
  if (from.type != msgpack::type::MAP) throw decode_error{"must be an object"};
  return {from.via.map.ptr, from.via.map.size};
}

void reader::reject_name(std::string_view name) {
  throw decode_error{fmt::format("{} is unknown", quoted(name))};
}

void reader::reject_repeat(std::string_view field) {
  throw decode_error{fmt::format("repeated field {}", quoted(field))};
}

void reader::reject_missing(std::string_view field) {
  throw decode_error{fmt::format("missing field {}", quoted(field))};
}

void reader::reject_within(std::string_view field, const decode_error& cause) {
  throw decode_error{fmt::format("{}: {}", quoted(field), cause.what())};
}

}  // namespace bursar::codec
