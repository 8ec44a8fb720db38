#pragma once

#include <string_view>

#include "codec/decode_error.hpp"
#include "economy/catalog/catalog.hpp"

namespace bursar::codec {

inline constexpr std::size_t max_catalog_bytes = std::size_t{16} * 1024 * 1024;
inline constexpr std::size_t catalog_piece_bytes = std::size_t{64} * 1024;

/// A catalog can't be read, or can't be published.
class faulty_catalog : public decode_error {
 public:
  explicit faulty_catalog(std::vector<std::string> found);

  /// The first few, and then a count of the rest.
  std::vector<std::string> faults;
};

/// Reads and checks a catalog's TOML. Throws `faulty_catalog`, which names `file_name` and the lines.
economy::catalog parse_catalog(std::string_view toml, std::string_view file_name,
                               std::size_t piece_bytes = catalog_piece_bytes);

/// TOML that `parse_catalog` reads as these terms, without what they have inherited. Throws `faulty_catalog`
/// if that is too long.
std::string to_toml(const economy::catalog&);

/// The same fields as JSON, with its `version`.
std::string to_public_json(const economy::catalog&);

}  // namespace bursar::codec
