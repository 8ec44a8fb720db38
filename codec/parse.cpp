#include <fmt/format.h>
#include <msgpack/unpack.hpp>
#include <rapidjson/document.h>
#include <rapidjson/error/en.h>

#include "codec/reader.hpp"

namespace bursar::codec {
namespace {

constexpr std::size_t max_depth = 12;

template <class T>
T* allocate(msgpack::zone& zone, std::size_t count) {
  return static_cast<T*>(zone.allocate_align(sizeof(T) * count, alignof(T)));
}

msgpack::object convert(const rapidjson::Value& from, msgpack::zone& zone, std::size_t depth) {
  if (depth > max_depth) throw decode_error{"JSON is nested too deeply"};
  msgpack::object to;
  if (from.IsString()) {
    to.type = msgpack::type::STR;
    to.via.str = {from.GetStringLength(), from.GetString()};
  } else if (from.IsObject()) {
    to.type = msgpack::type::MAP;
    to.via.map = {0, allocate<msgpack::object_kv>(zone, from.MemberCount())};
    for (const auto& member : from.GetObject()) {
      to.via.map.ptr[to.via.map.size++] = {convert(member.name, zone, depth),
                                           convert(member.value, zone, depth + 1)};
    }
  } else if (from.IsArray()) {
    to.type = msgpack::type::ARRAY;
    to.via.array = {0, allocate<msgpack::object>(zone, from.Size())};
    for (const auto& element : from.GetArray())
      to.via.array.ptr[to.via.array.size++] = convert(element, zone, depth + 1);
  } else if (from.IsUint64()) {
    to.type = msgpack::type::POSITIVE_INTEGER;
    to.via.u64 = from.GetUint64();
  } else if (from.IsInt64()) {
    to.type = msgpack::type::NEGATIVE_INTEGER;
    to.via.i64 = from.GetInt64();
  } else if (from.IsBool()) {
    to.type = msgpack::type::BOOLEAN;
    to.via.boolean = from.GetBool();
  } else if (from.IsNumber()) {
    to.type = msgpack::type::FLOAT64;
  }
  return to;
}

}  // namespace

msgpack::object parse_json(std::string_view text, msgpack::zone& zone) {
  // The parser would take it for the end of the text.
  if (text.find('\0') != std::string_view::npos) throw decode_error{"not JSON in UTF-8: it holds a NUL byte"};
  auto* copy = allocate<char>(zone, text.size() + 1);
  copy[text.copy(copy, text.size())] = '\0';

  alignas(std::max_align_t) std::array<char, 2048> scratch;  // Spares small texts an allocation.
  rapidjson::MemoryPoolAllocator<> pool{scratch.data(), scratch.size()};
  rapidjson::Document document{&pool};
  document.ParseInsitu<rapidjson::kParseIterativeFlag | rapidjson::kParseValidateEncodingFlag>(copy);
  if (document.HasParseError()) {
    throw decode_error{fmt::format("not JSON in UTF-8, at byte {}: {}", document.GetErrorOffset() + 1,
                                   rapidjson::GetParseError_En(document.GetParseError()))};
  }
  return convert(document, zone, 0);
}

msgpack::object parse_msgpack(std::string_view bytes, msgpack::zone& zone) {
  // Without limits, a header of five bytes can reserve gigabytes.
  const auto size = bytes.size();
  const msgpack::unpack_limit limit{size, size, size, size, size, max_depth};
  const auto refer_to_input = [](msgpack::type::object_type, std::size_t, void*) { return true; };
  std::size_t end = 0;
  msgpack::object parsed;
  try {
    parsed = msgpack::unpack(zone, bytes.data(), size, end, refer_to_input, nullptr, limit);
  } catch (const msgpack::unpack_error& cause) {
    throw decode_error{fmt::format("not msgpack: {}", cause.what())};
  }
  if (end != size) throw decode_error{"not msgpack: bytes follow the value"};
  return parsed;
}

}  // namespace bursar::codec
