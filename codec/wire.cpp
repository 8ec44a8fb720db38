#include "codec/wire.hpp"

#include "codec/msgpack_output.hpp"
#include "codec/reader.hpp"
#include "codec/writer.hpp"

namespace bursar::codec {
namespace {

constexpr std::int64_t wire_format = 1;
constexpr std::size_t max_request_bytes = std::size_t{256} * 1024;

constexpr std::size_t ops_of_first_release = 13;

void describe_format(auto& v) {
  auto format = wire_format;
  v.required("format", format);
  if (format != wire_format) throw decode_error{"wire format " + std::to_string(format) + " is unknown here"};
}

/// A result has at most one of the two.
auto& transactions_in(like<result> auto& value) {
  return value.trail.empty() ? value.transactions : value.trail;
}

bool needs_stand_in(const transaction& stored) {
  return stored.request.op.index() >= ops_of_first_release;
}

/// `requests` has, for each transaction, its true request as msgpack, or nothing.
std::string wrap(const result& value, const std::vector<std::string>& requests,
                 const std::optional<std::string>& culprit) {
  return write_fields<msgpack_output>([&](auto& v) {
    describe_format(v);
    v.required("result", value);
    v.optional("requests", requests);
    v.optional("culprit", culprit);
  });
}

std::optional<request> true_request(std::string_view bytes) {
  if (bytes.empty()) return std::nullopt;
  try {
    msgpack::zone zone{1000};
    request decoded;
    reader{unknown_fields::ignored}.read(parse_msgpack(bytes, zone), decoded);
    return decoded;
  } catch (const decode_error&) {
    return std::nullopt;  // Its op is of a later release.
  }
}

}  // namespace

std::string to_wire(const request& value) {
  return write_fields<msgpack_output>([&](auto& v) {
    describe_format(v);
    v.required("request", value);
  });
}

std::string to_wire(const result& value, const std::optional<std::string>& culprit) {
  if (std::ranges::none_of(transactions_in(value), needs_stand_in)) return wrap(value, {}, culprit);
  auto sent = value;
  std::vector<std::string> requests;
  for (auto& stored : transactions_in(sent)) {
    requests.push_back(needs_stand_in(stored) ? write<msgpack_output>(stored.request) : "");
    if (needs_stand_in(stored)) stored.request.op = balance{};
  }
  return wrap(sent, requests, culprit);
}

request request_from_wire(std::string_view bytes) {
  if (bytes.size() > max_request_bytes) throw decode_error{"a request is at most 256 KiB on the wire"};
  msgpack::zone zone{1000};
  request value;
  reader{}.object(parse_msgpack(bytes, zone), [&](auto& v) {
    describe_format(v);
    v.required("request", value);
  });
  return value;
}

wire_reply reply_from_wire(std::string_view bytes) {
  msgpack::zone zone{1000};
  result value;
  std::vector<std::string> requests;
  std::optional<std::string> culprit;
  reader{unknown_fields::ignored}.object(parse_msgpack(bytes, zone), [&](auto& v) {
    describe_format(v);
    v.required("result", value);
    v.optional("requests", requests);
    v.optional("culprit", culprit);
  });
  auto& listed = transactions_in(value);
  for (std::size_t index = 0; index < std::min(requests.size(), listed.size()); ++index) {
    if (auto found = true_request(requests[index])) listed[index].request = std::move(*found);
  }
  return {std::move(value), std::move(culprit)};
}

}  // namespace bursar::codec
