#pragma once

#include <mutex>

#include "economy/catalog/succession.hpp"
#include "persistence/randomness.hpp"
#include "persistence/store/store.hpp"

namespace bursar::persistence {

struct published_catalog {
  economy::catalog terms;
  catalog_stamp stamp{};
};

/// The catalog that an engine last saw. It is thread-safe.
class catalog_cache {
 public:
  using entry = std::shared_ptr<const published_catalog>;

  explicit catalog_cache(std::string draw_key = {}) : draw_key_(std::move(draw_key)) {}

  [[nodiscard]] entry latest() const;

  /// Inside a unit of work whose survey showed `stamp`: reads the catalog if it isn't the cached one.
  entry follow(store&, catalog_stamp stamp);

  /// The same, in a unit of work of its own.
  entry refresh(store&);

 private:
  std::string draw_key_;
  mutable std::mutex mutex_;
  entry latest_ = std::make_shared<const published_catalog>();
  /// Held while a catalog is read, since a large one takes much memory. A simulation may run another actor in
  /// the middle of that read.
  std::recursive_mutex reading_;
};

/// One version, from its terms or, if those are broken, from its source. Empty if neither can be read.
std::optional<economy::catalog> read_catalog_version(store&, std::int64_t version);

/// What is wrong with the current catalog, if its terms aren't what its source says.
economy::fault catalog_fault(store&, const catalog_row& current);

struct catalog_file {
  std::string_view name;
  std::string_view source;
  economy::catalog terms;
};

/// Returns the catalog's version, which is the current one if it says nothing new. Throws `error`.
std::int64_t publish_catalog(store&, const catalog_file&, const economy::publication_clock& now,
                             const randomness& = system_random);

/// Inside a unit of work: stores the current catalog, if there is one, as the next version. Every engine then
/// reads it anew.
void publish_again(store&);

}  // namespace bursar::persistence
