#pragma once

#include <string_view>

#include "codec/decode_error.hpp"
#include "economy/catalog/catalog.hpp"

namespace bursar::codec {

inline constexpr std::size_t max_catalog_bytes = std::size_t{16} * 1024 * 1024;

/// Reads and checks a catalog's TOML. Throws `decode_error`, which names `file_name` and the line.
economy::catalog parse_catalog(std::string_view toml, std::string_view file_name,
                               std::size_t piece_bytes = std::size_t{64} * 1024);

}  // namespace bursar::codec
