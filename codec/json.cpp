#include "codec/json.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <msgpack/adaptor/bool.hpp>
#include <msgpack/adaptor/int.hpp>
#include <msgpack/adaptor/string.hpp>

#include "codec/json_output.hpp"
#include "codec/reader.hpp"
#include "codec/writer.hpp"

namespace bursar::codec {
namespace {

/// Keeps the members in `members`, which must outlive the object.
void add_fields(msgpack::object& object, std::span<const outer_field> outer, msgpack::zone& zone,
                std::vector<msgpack::object_kv>& members) {
  if (outer.empty()) return;
  const std::span inner{object.via.map.ptr, object.via.map.size};
  members.assign(inner.begin(), inner.end());
  for (const auto& field : outer) {
    const msgpack::object name{field.name, zone};
    if (std::ranges::count(inner, name, &msgpack::object_kv::key) != 0) {
      throw decode_error{
          fmt::format("\"{}\" comes from the path or a header, so leave it out of the body", field.name)};
    }
    const auto value = std::visit([&](const auto& held) { return msgpack::object{held, zone}; }, field.value);
    members.push_back({name, value});
  }
  object.via.map = {static_cast<std::uint32_t>(members.size()), members.data()};
}

/// JSON allows U+0080 to U+009F as they are, but a terminal may obey them.
std::string escape_c1_controls(std::string json) {
  for (auto at = json.find('\xC2'); at != std::string::npos; at = json.find('\xC2', at + 1)) {
    const auto point = static_cast<unsigned char>(json[at + 1]);
    if (point >= 0x80 && point <= 0x9F) json.replace(at, 2, fmt::format("\\u{:04x}", point));
  }
  return json;
}

}  // namespace

std::variant<request, result> parse_request(std::string_view json, std::span<const outer_field> outer) {
  if (json.size() > max_json_bytes) return bad_request("a request is at most 64 KiB of JSON");
  if (json.starts_with('[')) return bad_request("a request is one JSON object, not a list of them");
  // Every op is read as itself, so this one shows that reading failed before the op.
  const operation unread = history{.limit = -1, .before = -1};
  request parsed{.op = unread};
  try {
    msgpack::zone zone{1000};
    auto object = parse_json(json, zone);
    if (object.type != msgpack::type::MAP) throw decode_error{"a request must be a JSON object"};
    std::vector<msgpack::object_kv> members;
    add_fields(object, outer, zone, members);
    reader{}.read(object, parsed);
  } catch (const decode_error& cause) {
    auto reply = economy::reply_to(parsed, error_code::bad_request, cause.what());
    if (parsed.op == unread) reply.op.clear();
    return reply;
  }
  return parsed;
}

result bad_request(std::string message) {
  return economy::plain_result(error_code::bad_request, std::move(message));
}

}  // namespace bursar::codec

namespace bursar {

std::string to_json(const result& value) {
  std::string text;
  text.reserve(384);
  codec::writer<codec::json_output>{text}.write(value);
  return codec::escape_c1_controls(std::move(text));
}

std::string to_json(const event& value) {
  return codec::escape_c1_controls(codec::write<codec::json_output>(value));
}

std::string_view to_string(status value) {
  return codec::name_of(value);
}

std::string_view to_string(error_code value) {
  return codec::name_of(value);
}

}  // namespace bursar
