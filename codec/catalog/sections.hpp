// The parts of a catalog file, and the fields that they share. Each function throws `decode_error`.
#pragma once

#include "codec/catalog/document.hpp"
#include "economy/catalog/catalog.hpp"

namespace bursar::codec {

// In this order, since each may name what those before it declare.

/// `[assets]` and `[pools]`.
void read_assets(const catalog_document&, economy::catalog& into);
void read_tables(const catalog_document&, economy::catalog& into);
/// `[offers]` and `[rewards]`.
void read_deals(const catalog_document&, economy::catalog& into);

/// The members of a field, such as a table's `entries`, in the order of their ids.
std::vector<std::pair<std::string, toml_value>> section(const toml_value& parent, std::string_view name);

std::string read_id(const toml_value&);
timestamp read_instant(const toml_value&);
economy::cycle read_cycle(const toml_value&);
/// A table's `tags` and `data`.
economy::annotations read_annotations(const toml_value& table);

/// Rejects `value` unless `asset` is one that can be given.
void require_asset(const std::string& asset, const toml_value& value, const economy::catalog& known);

}  // namespace bursar::codec
