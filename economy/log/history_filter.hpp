#pragma once

#include "economy/catalog/catalog.hpp"
#include "economy/log/entry.hpp"

namespace bursar::economy {

/// Picks among an account's entries. A list that is empty lets all pass.
struct history_filter {
  std::vector<std::string> assets{};
  std::vector<std::string> ops{};
  timestamp since = timestamp::min();
  /// Excluded.
  timestamp until = timestamp::max();
  std::int64_t after_version = -1;

  /// All but the test of the assets, which needs the whole entry.
  [[nodiscard]] bool admits(std::string_view op, timestamp, std::int64_t version) const;
  [[nodiscard]] bool passes(const entry&) const;
  auto operator<=>(const history_filter&) const = default;
};

history_filter filter_of(const history&, const catalog&);

}  // namespace bursar::economy
