#pragma once

#include <cstdint>
#include <string_view>

#include <boost/crc.hpp>

namespace bursar::economy {

/// CRC-32. Catalogs and cursors keep these, so it never changes.
inline std::int64_t checksum_of(std::string_view text) {
  boost::crc_32_type crc;
  crc.process_bytes(text.data(), text.size());
  return crc.checksum();
}

}  // namespace bursar::economy
