#pragma once

#include "persistence/audit/catalog_parts.hpp"
#include "persistence/audit/findings.hpp"

namespace bursar::persistence {

/// Rolls stored draws again.
class draw_check {
 public:
  /// What is wrong with an entry's draws. A lost catalog is named elsewhere, and a lost secret here, once.
  economy::fault check(store&, const economy::entry&, const economy::account_changes& before, findings&);

 private:
  std::optional<std::string> secret_;
  /// A size counts ids and entries.
  catalog_parts<economy::catalog, 500'000> catalogs_;
};

}  // namespace bursar::persistence
