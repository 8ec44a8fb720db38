#include "codec/wire.hpp"

#include "codec/msgpack_output.hpp"
#include "codec/reader.hpp"
#include "codec/writer.hpp"

namespace bursar::codec {
namespace {

constexpr std::int64_t wire_format = 1;
constexpr std::size_t max_request_bytes = std::size_t{256} * 1024;

std::string wrap(std::string_view name, const auto& value) {
  return write_fields<msgpack_output>([&](auto& v) {
    v.required("format", wire_format);
    v.required(name, value);
  });
}

template <class T>
T unwrap(std::string_view name, std::string_view bytes, unknown_fields policy) {
  msgpack::zone zone{1000};
  T value;
  reader{policy}.object(parse_msgpack(bytes, zone), [&](auto& v) {
    std::int64_t format = 0;
    v.required("format", format);
    if (format != wire_format)
      throw decode_error{"wire format " + std::to_string(format) + " is unknown here"};
    v.required(name, value);
  });
  return value;
}

}  // namespace

std::string to_wire(const request& value) {
  return wrap("request", value);
}

std::string to_wire(const result& value) {
  return wrap("result", value);
}

request request_from_wire(std::string_view bytes) {
  if (bytes.size() > max_request_bytes) throw decode_error{"a request is at most 256 KiB on the wire"};
  return unwrap<request>("request", bytes, unknown_fields::rejected);
}

result result_from_wire(std::string_view bytes) {
  return unwrap<result>("result", bytes, unknown_fields::ignored);
}

}  // namespace bursar::codec
