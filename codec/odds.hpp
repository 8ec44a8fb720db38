#pragma once

#include <map>
#include <string>

namespace bursar::codec {

struct entry_odds {
  /// By its weight alone.
  double base = 0;
  double long_run = 0;
};

/// By table, then by entry.
using disclosure = std::map<std::string, std::map<std::string, entry_odds>>;

std::string to_json(const disclosure&);

}  // namespace bursar::codec
