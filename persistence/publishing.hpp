// Adds versions to the catalog. Each call throws `codec::faulty_catalog` for a catalog that can't follow the
// current one, and `error` for any other refusal.
#pragma once

#include "persistence/catalogs.hpp"
#include "persistence/randomness.hpp"

namespace bursar::persistence {

struct catalog_file {
  /// For messages.
  std::string_view name;
  std::string_view source;
  economy::catalog terms;
};

struct succession {
  catalog_standing standing;
  economy::catalog current;
  /// See `economy::succeed`.
  economy::catalog next;
  /// The current version is damaged, so even the same terms make a new one.
  bool replaces_damage = false;
};

/// What publishing the file would make of the current version. It writes nothing.
succession preview_catalog(store&, const catalog_file&, const calendar_clock&, const release_notes& = {});

struct publishing_terms {
  release_notes release{};
  /// The version that must be the current one.
  std::optional<std::int64_t> expected_version{};
  /// It may throw. The last call is for the version that the new one does follow.
  std::function<void(const succession&)> approve{};
};

/// Returns the catalog's version, which is one that is there already if it says nothing new.
std::int64_t publish_catalog(store&, const catalog_file&, const calendar_clock&, const publishing_terms& = {},
                             const randomness& = system_random);

/// Withdraws the version that is scheduled, and returns it. Its row stays, so no number is used twice.
publication_row cancel_catalog(store&, const signature&, const calendar_clock&);

/// Inside a unit of work: stores the current catalog, and any scheduled one, as the next versions. Every
/// engine then reads them anew.
void publish_again(store&);

}  // namespace bursar::persistence
