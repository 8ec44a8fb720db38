#include "codec/account_line.hpp"

#include <boost/endian/conversion.hpp>

#include "codec/json.hpp"
#include "codec/json_output.hpp"
#include "codec/msgpack_output.hpp"
#include "codec/reader.hpp"
#include "codec/stored.hpp"
#include "codec/writer.hpp"

namespace bursar::codec {
namespace {

using economy::portable::account;

/// Folds each field into a digest, and a list element by element, so that it needs little memory.
struct digesting_fields {
  std::string sum;

  void add(std::string_view name, const auto& value) {
    sum = digest(sum.append(name) + write<msgpack_output>(value));
  }

  template <class T>
  void add(std::string_view name, const std::vector<T>& values) {
    for (const auto& each : values) add(name, each);
  }
};

}  // namespace

std::string to_account_line(account whole, const std::string* history) {
  // These can be most of a long line, so they are written straight into it.
  constexpr std::size_t bytes_beside_data = 256;
  const auto items = std::exchange(whole.goods.items, {});
  auto line = escape_controls(write<json_output>(whole));
  line.pop_back();
  auto bytes = line.size() + bytes_beside_data + (history != nullptr ? history->size() : 0);
  for (const auto& [each] : items) bytes += bytes_beside_data + each.data.size();
  line.reserve(bytes);
  for (const auto& each : items)
    line.append(&each == items.data() ? R"(,"items":[)" : ",")
        .append(escape_controls(write<json_output>(each)));
  if (!items.empty()) line += ']';
  if (history != nullptr) line.append(R"(,"history":[)").append(*history).append("]");
  line += '}';
  return line;
}

std::variant<account, chargeback> from_account_line(std::string line) {
  if (line.size() > max_account_line_bytes) throw decode_error{"a line has at most 256 MiB"};
  if (line.find('\0') != std::string::npos)
    throw decode_error{"not JSON in UTF-8: is the file in UTF-16, or compressed?"};
  if (line.starts_with('[')) throw decode_error{"each line is one JSON object, with no list around them"};
  msgpack::zone zone;
  // The zone takes a copy, so a long line is freed at once.
  auto object = parse_json(std::exchange(line, {}), zone);
  if (object.type != msgpack::type::MAP) throw decode_error{"each line must be a JSON object"};
  const std::span members{object.via.map.ptr, object.via.map.size};
  const auto has_name = [](std::string_view name) {
    return [name](const msgpack::object_kv& each) {
      return name == std::string_view{each.key.via.str.ptr, each.key.via.str.size};
    };
  };
  if (std::ranges::any_of(members, has_name("op"))) {
    request asked;
    reader{}.read(object, asked);
    if (!economy::is_any_of<chargeback>(asked))
      throw decode_error{"this is a request: send it with `bursar apply`"};
    if (auto fault = economy::form_fault(asked)) throw decode_error{*fault};
    return std::get<chargeback>(std::move(asked.op));
  }
  object.via.map.size = static_cast<std::uint32_t>(
      std::remove_if(members.begin(), members.end(), has_name("history")) - members.begin());
  account whole;
  reader{}.read(object, whole);
  return whole;
}

std::int64_t digest_of(const account& whole) {
  digesting_fields folded;
  shown_fields visitor{[&](std::string_view name, const auto& field) { folded.add(name, field); }};
  const account closing{.id = whole.id, .move_out = whole.move_out};
  account::fields(visitor, whole.move_out.empty() ? whole : closing);
  return boost::endian::load_big_s64(reinterpret_cast<const unsigned char*>(folded.sum.data()));
}

std::string to_json(const transaction& stored) {
  return escape_controls(write<json_output>(stored));
}

}  // namespace bursar::codec
