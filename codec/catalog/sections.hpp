// The sections of a catalog, and the fields that they share. Faults go to the part that has them.
#pragma once

#include "codec/catalog/part.hpp"

namespace bursar::codec {

// In this order, since each may name what those before it declare. An id with a fault is declared all the
// same, so that what names it has none.

/// `[assets]` and `[pools]`.
void read_assets(const catalog_parts&, economy::catalog& into);
void read_bags(const catalog_parts&, economy::catalog& into);
void read_tables(const catalog_parts&, economy::catalog& into);
/// `[offers]` and `[rewards]`.
void read_deals(const catalog_parts&, economy::catalog& into);

/// Visits each id of a section in each part.
void for_each_id(const catalog_parts&, std::string_view section, const economy::catalog& known,
                 const catalog_part::member_visitor&);

// The rest throw `toml_fault`.

inline constexpr std::string_view declared_twice = "is declared in two files";

void check_id(const std::string& id, const toml_value&);
std::string read_id(const toml_value&);
/// A list of 1 to `most` ids, each once, which it sorts. It attempts `check` on each.
std::vector<std::string> read_ids(const toml_value& list, std::size_t most,
                                  const catalog_part::member_visitor& check);
timestamp read_instant(const toml_value&);
economy::cycle read_cycle(const toml_value&);
/// A table's `name`, `tags` and `data`.
economy::annotations read_annotations(const toml_value& table);

/// Reads the `was` of one section's ids.
class former_ids {
 public:
  economy::former_id read(const toml_value& table);
  /// Reports each that names an id which the section still has.
  void check(const auto& section) const {
    for (const auto& [was, named] : named_) {
      if (section.contains(was)) named.second.report(named.first, "names an id that is still in the catalog");
    }
  }

 private:
  /// With its path.
  std::map<std::string, std::pair<std::string, toml_place>> named_;
};

/// Rejects `value` unless `asset` is one that can be given.
void require_asset(const std::string& asset, const toml_value& value, const economy::catalog& known);

}  // namespace bursar::codec
