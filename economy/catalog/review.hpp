// What is wrong with a catalog that can be read. A stored one is never held to this, so that it always opens.
#pragma once

#include "economy/catalog/catalog.hpp"

namespace bursar::economy {

/// Cuts them to `max_faults_named`, and adds a line that counts the rest.
void keep_a_few(std::vector<std::string>& lines);

/// Each list is cut to a few.
struct catalog_review {
  /// These bar publication, since a player would gain or lose by them. A catalog that has none now has none
  /// at any later time.
  std::vector<std::string> faults;
  /// These are seldom meant, but cost nobody anything.
  std::vector<std::string> warnings;
};

catalog_review review(const catalog&, timestamp now);

}  // namespace bursar::economy
