// What one catalog changes for players, in words.
#pragma once

#include "economy/catalog/catalog.hpp"

namespace bursar::codec {

struct catalog_change {
  /// Such as "offers".
  std::string_view section;
  std::string id;
  /// "added", "removed", "renamed" or "changed".
  std::string_view what;
  /// It starts with the id.
  std::string text;
  /// The path of what changed, such as "price.gold" or "entries.hero.odds".
  std::string field{};
  /// As JSON. Each is empty where there is no such value.
  std::string before{};
  std::string after{};
  /// For a price, a prize or a chance: after, divided by before.
  std::optional<double> ratio{};
  /// It may well be a typo, and a costly one: a price or a prize moves tenfold or more, or goes.
  bool is_drastic = false;
  /// Players will lose what they have, which no later version brings back.
  bool destroys_goods = false;
};

/// By section and id. `next` has been through `economy::succeed`.
std::vector<catalog_change> compare_catalogs(const economy::catalog& current, const economy::catalog& next);

/// Lines under a heading for each section, safe for a terminal.
std::string to_text(const std::vector<catalog_change>&);

/// A list.
std::string to_json(const std::vector<catalog_change>&);

}  // namespace bursar::codec
