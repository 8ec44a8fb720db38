#include "codec/json.hpp"

#include <algorithm>

#include <boost/locale/utf.hpp>
#include <fmt/format.h>
#include <msgpack/adaptor/string.hpp>
#include <msgpack/adaptor/vector.hpp>

#include "codec/json_output.hpp"
#include "codec/reader.hpp"
#include "codec/writer.hpp"
#include "metrics/printable.hpp"

namespace bursar::codec {
namespace {

constexpr const char* too_long = "a request is at most 64 KiB of JSON";

/// Keeps the members in `members`, which must outlive the object.
void add_fields(msgpack::object& object, std::span<const outer_field> outer, msgpack::zone& zone,
                std::vector<msgpack::object_kv>& members) {
  if (outer.empty()) return;
  const std::span inner{object.via.map.ptr, object.via.map.size};
  members.assign(inner.begin(), inner.end());
  std::map<std::string, std::vector<std::string>> values_by_name;
  for (const auto& field : outer) values_by_name[field.name].push_back(field.value);
  for (const auto& [field, values] : values_by_name) {
    const msgpack::object name{field, zone};
    std::erase_if(members, [&](const auto& member) { return member.key == name && member.val.is_nil(); });
    if (std::ranges::any_of(inner,
                            [&](const auto& member) { return member.key == name && !member.val.is_nil(); })) {
      throw decode_error{
          fmt::format("\"{}\" comes from the path or a header, so leave it out of the body", field)};
    }
    members.push_back(
        {name, values.size() == 1 ? msgpack::object{values.front(), zone} : msgpack::object{values, zone}});
  }
  object.via.map = {static_cast<std::uint32_t>(members.size()), members.data()};
}

}  // namespace

std::string escape_controls(std::string json) {
  namespace utf = boost::locale::utf;
  const auto is_ascii = [](char byte) { return static_cast<unsigned char>(byte) < 0x80; };
  if (std::ranges::all_of(json, is_ascii)) return json;
  std::string safe;
  for (auto at = json.cbegin(); at != json.cend();) {
    const auto start = at;
    const auto point = utf::utf_traits<char>::decode(at, json.cend());
    if (metrics::steers_display(point)) {
      safe += fmt::format("\\u{:04x}", point);
    } else {
      safe.append(start, at);
    }
  }
  return safe;
}

std::variant<request, result> parse_request(std::string_view json, std::span<const outer_field> outer) {
  if (json.size() > max_json_bytes) return bad_request(too_long);
  json = without_bom(json);
  // An empty table of Lua or an empty array of PHP.
  if (json == "[]" && !outer.empty()) json = "{}";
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
    // It may be well known for another op.
    if (!reply.op.empty() && dynamic_cast<const unknown_field*>(&cause) != nullptr)
      reply.message += " for op " + reply.op;
    return reply;
  }
  return parsed;
}

std::optional<std::string> request_fault(const request& asked) {
  if (auto fault = economy::form_fault(asked)) return fault;
  // The form bounds the size of every other request.
  const auto* granted = std::get_if<grant>(&asked.op);
  const bool may_be_long =
      economy::is_any_of<batch>(asked) || (granted != nullptr && !granted->new_items.empty());
  if (may_be_long && write<json_output>(asked).size() > max_json_bytes) return too_long;
  return std::nullopt;
}

std::string to_json(const request& asked) {
  return escape_controls(write<json_output>(asked));
}

std::string to_json(const amounts& listed) {
  return write<json_output>(listed);
}

std::string json_string(const std::string& text) {
  return write<json_output>(text);
}

result bad_request(std::string message) {
  return economy::plain_result(error_code::bad_request, std::move(message));
}

}  // namespace bursar::codec

namespace bursar {

std::string to_json(const result& value) {
  return codec::escape_controls(codec::write<codec::json_output>(value));
}

std::string to_json(const event& value) {
  return codec::escape_controls(codec::write<codec::json_output>(value));
}

std::string_view to_string(status value) {
  return codec::name_of(value);
}

std::string_view to_string(error_code value) {
  return codec::name_of(value);
}

}  // namespace bursar
