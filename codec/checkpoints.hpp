// The stored form of the values in economy/log/checkpoint.hpp: msgpack, and then its CRC-32.
#pragma once

#include "economy/log/checkpoint.hpp"

namespace bursar::codec {

/// Adds the checksum.
std::string sealed(std::string bytes);
/// Tests it, and takes it off. Throws `decode_error`.
std::string_view unsealed(std::string_view);

template <class Value>
std::string encode_checkpoint(const Value&);
/// Throws `decode_error`.
template <class Value>
Value decode_checkpoint(std::string_view);

}  // namespace bursar::codec
