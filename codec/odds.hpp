#pragma once

#include <map>
#include <string>

#include "economy/catalog/catalog.hpp"

namespace bursar::codec {

struct entry_odds {
  /// By its weight alone.
  double base = 0;
  /// Empty if the table has a `long_run_fault`.
  std::optional<double> long_run{};
};

/// By table, then by entry.
using disclosure = std::map<std::string, std::map<std::string, entry_odds>>;

disclosure disclose(const economy::catalog&);

std::string to_json(const disclosure&);

/// Such as "2.08757%".
std::string percent(double chance);

}  // namespace bursar::codec
