// The columns that a catalog's sheets may have, and what their cells say.
#pragma once

#include <toml++/toml.h>

#include "economy/catalog/catalog.hpp"

namespace bursar::cli {

enum class sheet_kind { assets, offers, rewards, entries };

enum class cell_type {
  text,
  /// Text whose letter case doesn't matter.
  word,
  id,
  /// An id, or `""`.
  former_id,
  flag,
  number,
  /// A number, of which 0 says nothing.
  units,
  /// The same, or a range.
  range,
  time,
  list,
  /// `{}`, for a field that is otherwise in columns of its own.
  nothing,
};

/// What the part of a heading after its dot names, if that is an id.
enum class member_kind { none, asset, table, currency };

struct column {
  std::string field;
  /// Empty if the cell is the whole field.
  std::string member;
  cell_type type = cell_type::text;
  member_kind names = member_kind::none;
};

/// Empty if that sheet has no such column.
std::optional<column> column_called(const std::string& heading, sheet_kind);

/// For a message.
std::string headings_of(sheet_kind);

/// Puts the cell's value into the fields of its row, or returns what is wrong with it. It isn't empty.
economy::fault read_cell(const std::string& cell, const column&, const economy::calendar&,
                         toml::table& fields);

}  // namespace bursar::cli
