// A row of `transactions` as a line of an archive's file. docs/operations/archives.md describes its fields.
#pragma once

#include "codec/stored.hpp"

namespace bursar::codec {

/// One line of JSON, from which `from_archive_line` gives the very same row. `decoded` is null if the row
/// can't be. Throws `error`.
std::string to_archive_line(const row&, const economy::entry* decoded);

/// Each throws `decode_error`.
row from_archive_line(std::string_view);
/// It reads only the line's start.
position place_of_archive_line(std::string_view);

/// Bytes that a line has if it has a field of this text, or `may_hide_its_fields`.
std::string as_in_archive_line(const std::string& text);
bool may_hide_its_fields(std::string_view line);

/// 40 bits of a SHA-256, which no erasure changes.
std::int64_t digest_without_notes(row);

}  // namespace bursar::codec
