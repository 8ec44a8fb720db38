#include "codec/wire.hpp"

#include "codec/msgpack_output.hpp"
#include "codec/reader.hpp"
#include "codec/writer.hpp"

namespace bursar::codec {
namespace {

constexpr std::int64_t wire_format = 1;
constexpr std::size_t max_request_bytes = std::size_t{256} * 1024;

void describe_format(auto& v) {
  auto format = wire_format;
  v.required("format", format);
  if (format != wire_format) throw decode_error{"wire format " + std::to_string(format) + " is unknown here"};
}

void describe_request(auto& v, auto& asked) {
  describe_format(v);
  v.required("request", asked);
}

void describe_reply(auto& v, auto& outcome, auto& culprit) {
  describe_format(v);
  v.required("result", outcome);
  v.optional("culprit", culprit);
}

}  // namespace

std::string to_wire(const request& value) {
  return write_fields<msgpack_output>([&](auto& v) { describe_request(v, value); });
}

std::string to_wire(const result& value, const std::optional<std::string>& culprit) {
  return write_fields<msgpack_output>([&](auto& v) { describe_reply(v, value, culprit); });
}

request request_from_wire(std::string_view bytes) {
  if (bytes.size() > max_request_bytes) throw decode_error{"a request is at most 256 KiB on the wire"};
  msgpack::zone zone{1000};
  request value;
  reader{}.object(parse_msgpack(bytes, zone), [&](auto& v) { describe_request(v, value); });
  return value;
}

wire_reply reply_from_wire(std::string_view bytes) {
  msgpack::zone zone{1000};
  wire_reply reply;
  reader{}.object(parse_msgpack(bytes, zone),
                  [&](auto& v) { describe_reply(v, reply.result, reply.culprit); });
  return reply;
}

}  // namespace bursar::codec
