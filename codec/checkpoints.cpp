#include "codec/checkpoints.hpp"

#include "codec/msgpack_output.hpp"
#include "codec/reader.hpp"
#include "codec/stored.hpp"
#include "codec/writer.hpp"

namespace bursar::codec {

std::string sealed(std::string bytes) {
  return bytes += crc_32(std::to_array<std::string_view>({bytes}));
}

std::string_view unsealed(std::string_view bytes) {
  const auto value = without_checksum(bytes);
  if (!bytes.ends_with(crc_32(std::array{value}))) throw decode_error{"it was edited after it was written"};
  return value;
}

template <class Value>
std::string encode_checkpoint(const Value& value) {
  return sealed(write_fields<msgpack_output>([&](auto& v) { Value::fields(v, value); }));
}

template <class Value>
Value decode_checkpoint(std::string_view bytes) {
  msgpack::zone zone{1000};
  Value value;
  reader{}.object(parse_msgpack(unsealed(bytes), zone), [&](auto& v) { Value::fields(v, value); });
  return value;
}

template std::string encode_checkpoint(const economy::checkpoint&);
template economy::checkpoint decode_checkpoint(std::string_view);
template std::string encode_checkpoint(const economy::item_checkpoint&);
template economy::item_checkpoint decode_checkpoint(std::string_view);
template std::string encode_checkpoint(const economy::sales_checkpoint&);
template economy::sales_checkpoint decode_checkpoint(std::string_view);
template std::string encode_checkpoint(const economy::archive_file&);
template economy::archive_file decode_checkpoint(std::string_view);
template std::string encode_checkpoint(const economy::archive_summary&);
template economy::archive_summary decode_checkpoint(std::string_view);

}  // namespace bursar::codec
