#pragma once

#include <algorithm>
#include <array>
#include <string>

#include <fmt/format.h>
#include <rapidjson/writer.h>

#include "codec/time.hpp"

namespace bursar::codec {

class json_output {
 public:
  static constexpr bool needs_sizes = false;

  explicit json_output(fmt::memory_buffer& text) : stream_{text} {}

  void begin_object(std::size_t /*size*/) { json_.StartObject(); }
  void end_object() { json_.EndObject(); }
  void begin_array(std::size_t /*size*/) { json_.StartArray(); }
  void end_array() { json_.EndArray(); }
  void null() { json_.Null(); }
  void boolean(bool value) { json_.Bool(value); }
  void integer(std::int64_t value) { json_.Int64(value); }
  void real(double value) { json_.Double(value); }
  void text(std::string_view value) {
    const auto needs_escape = [](char each) {
      return static_cast<unsigned char>(each) < ' ' || each == '"' || each == '\\';
    };
    if (std::ranges::any_of(value, needs_escape)) {
      json_.String(value.data(), static_cast<rapidjson::SizeType>(value.size()));
      return;
    }
    // The writer would copy it a byte at a time.
    json_.RawValue("\"", 1, rapidjson::kStringType);
    stream_.text.append(value);
    stream_.Put('"');
  }
  void time(timestamp value) { text(format_time(value)); }

 private:
  /// The names are those of RapidJSON's stream concept.
  struct stream {
    using Ch = char;
    void Put(char byte) { text.push_back(byte); }
    void Flush() {}
    fmt::memory_buffer& text;
  };
  using pool = rapidjson::MemoryPoolAllocator<>;

  stream stream_;
  /// For the writer's nesting, to spare it two allocations.
  alignas(std::max_align_t) std::array<char, 768> scratch_;
  pool pool_{scratch_.data(), scratch_.size()};
  rapidjson::Writer<stream, rapidjson::UTF8<>, rapidjson::UTF8<>, pool> json_{stream_, &pool_};
};

}  // namespace bursar::codec
