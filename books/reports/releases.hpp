// The versions of the catalog: who published each, and what it changed.
#pragma once

#include "books/store.hpp"
#include "codec/catalog_diff.hpp"
#include "persistence/catalogs.hpp"

namespace bursar::books {

struct listed_release {
  publication_row row;
  /// "current", "scheduled", "cancelled" or "earlier".
  std::string_view state;
};

struct release_page {
  /// Newest first.
  std::vector<listed_release> versions;
  /// The `before` of the next page.
  std::optional<std::int64_t> next;
};

release_page list_releases(store&, const calendar_clock&, std::size_t count,
                           std::int64_t before = past_every_version);

std::string to_json(const release_page&);

/// Against the version that it followed, or would have. Throws `settings_error` if there is no such version.
std::vector<codec::catalog_change> changes_of_release(store&, std::int64_t version);

}  // namespace bursar::books
