#pragma once

#include "economy/catalog/catalog.hpp"

namespace bursar::cli {

/// A catalog as its files give it.
struct catalog_draft {
  /// For messages.
  std::string name;
  /// The one file's own TOML, or else TOML that says the same as them all.
  std::string source;
  economy::catalog terms;
};

/// Of TOML and sheets. Throws `codec::faulty_catalog`, and `settings_error` for a file that is missing or
/// misnamed.
catalog_draft read_catalog_files(const std::vector<std::string>& paths);

}  // namespace bursar::cli
