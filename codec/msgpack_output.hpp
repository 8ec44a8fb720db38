#pragma once

#include <algorithm>
#include <string>

#include <fmt/format.h>
#include <msgpack/pack.hpp>

#include <bursar/result.hpp>

namespace bursar::codec {

class msgpack_output {
 public:
  static constexpr bool needs_sizes = true;

  explicit msgpack_output(fmt::memory_buffer& bytes) : stream_{bytes} {}

  void begin_object(std::size_t size) { packer_.pack_map(static_cast<std::uint32_t>(size)); }
  void end_object() {}
  void begin_array(std::size_t size) { packer_.pack_array(static_cast<std::uint32_t>(size)); }
  void end_array() {}
  void null() { packer_.pack_nil(); }
  void boolean(bool value) { value ? packer_.pack_true() : packer_.pack_false(); }
  void integer(std::int64_t value) { packer_.pack_int64(value); }
  void real(double value) { packer_.pack_double(value); }
  void time(timestamp value) { integer(value.time_since_epoch().count()); }

  void text(std::string_view value) {
    const auto size = static_cast<std::uint32_t>(value.size());
    packer_.pack_str(size).pack_str_body(value.data(), size);
  }

 private:
  struct stream {
    // Most pieces are one byte, and inlined they need no call.
    [[gnu::always_inline]] void write(const char* data, std::size_t size) {
      if (size == 1) return bytes.push_back(*data);
      if (size == 0) return;
      bytes.resize(bytes.size() + size);
      std::copy_n(data, size, bytes.end() - size);
    }
    fmt::memory_buffer& bytes;
  };

  stream stream_;
  msgpack::packer<stream> packer_{stream_};
};

}  // namespace bursar::codec
