#include <charconv>

#include <boost/container/small_vector.hpp>
#include <fmt/format.h>
#include <msgpack/unpack.hpp>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include "codec/reader.hpp"

namespace bursar::codec {
namespace {

constexpr std::size_t max_depth = 12;

template <class T>
T* allocate(msgpack::zone& zone, std::size_t count) {
  return static_cast<T*>(zone.allocate_align(sizeof(T) * count, alignof(T)));
}

/// Builds objects from the parser's events. The names are those of RapidJSON's handler concept.
class object_builder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, object_builder> {
 public:
  explicit object_builder(msgpack::zone& zone) : zone_(zone) {}

  [[nodiscard]] msgpack::object built() const { return values_.front(); }

  bool Null() { return add(msgpack::type::NIL, {}); }
  bool Bool(bool value) { return add(msgpack::type::BOOLEAN, {.boolean = value}); }
  bool String(const char* text, std::uint32_t size, bool) {
    return add(msgpack::type::STR, {.str = {size, text}});
  }

  bool RawNumber(const char* text, std::uint32_t size, bool) {
    std::int64_t value = 0;
    const auto [end, failure] = std::from_chars(text, text + size, value);
    if (failure != std::errc{} || end != text + size) return add(written_number, {.str = {size, text}});
    return add(value < 0 ? msgpack::type::NEGATIVE_INTEGER : msgpack::type::POSITIVE_INTEGER, {.i64 = value});
  }

  bool StartObject() { return ++depth_ <= max_depth; }
  bool StartArray() { return ++depth_ <= max_depth; }

  bool EndObject(std::uint32_t size) {
    auto* members = allocate<msgpack::object_kv>(zone_, size);
    for (auto index = size; index-- != 0;) {
      members[index].val = pop();
      members[index].key = pop();
    }
    --depth_;
    return add(msgpack::type::MAP, {.map = {size, members}});
  }

  bool EndArray(std::uint32_t size) {
    auto* elements = allocate<msgpack::object>(zone_, size);
    for (auto index = size; index-- != 0;) elements[index] = pop();
    --depth_;
    return add(msgpack::type::ARRAY, {.array = {size, elements}});
  }

 private:
  bool add(msgpack::type::object_type type, msgpack::object::union_type value) {
    auto& added = values_.emplace_back();
    added.type = type;
    added.via = value;
    return true;
  }

  msgpack::object pop() {
    const auto last = values_.back();
    values_.pop_back();
    return last;
  }

  msgpack::zone& zone_;
  boost::container::small_vector<msgpack::object, 32> values_;
  std::size_t depth_ = 0;
};

}  // namespace

msgpack::object parse_json(std::string_view text, msgpack::zone& zone) {
  // The parser would take it for the end of the text.
  if (text.find('\0') != std::string_view::npos) throw decode_error{"not JSON in UTF-8: it holds a NUL byte"};
  // It takes all the bytes that a character's first promises, even past the end.
  constexpr std::size_t zeros = 4;
  auto* copy = allocate<char>(zone, text.size() + zeros);
  std::fill_n(copy + text.copy(copy, text.size()), zeros, '\0');

  object_builder builder{zone};
  rapidjson::InsituStringStream input{copy};
  // The depth is bounded, so recursion is safe.
  const auto parsed = rapidjson::Reader{}
                          .Parse<rapidjson::kParseInsituFlag | rapidjson::kParseValidateEncodingFlag |
                                 rapidjson::kParseNumbersAsStringsFlag>(input, builder);
  if (parsed.Code() == rapidjson::kParseErrorTermination) throw decode_error{"JSON is nested too deeply"};
  if (parsed.Code() == rapidjson::kParseErrorNumberTooBig) {
    throw decode_error{fmt::format("the number at byte {} is too large", parsed.Offset() + 1)};
  }
  if (parsed.IsError()) {
    throw decode_error{fmt::format("not JSON in UTF-8, at byte {}: {}", parsed.Offset() + 1,
                                   rapidjson::GetParseError_En(parsed.Code()))};
  }
  return builder.built();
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
