#pragma once

#include <mutex>

#include "persistence/randomness.hpp"
#include "persistence/store.hpp"

namespace bursar::persistence {

struct published_catalog {
  economy::catalog terms;
  catalog_stamp stamp{};
};

/// The catalog that an engine last saw. It is thread-safe.
class catalog_cache {
 public:
  using entry = std::shared_ptr<const published_catalog>;

  [[nodiscard]] entry latest() const;

  /// Inside a unit of work whose survey showed `stamp`: reads the catalog if it isn't the cached one.
  entry follow(store&, catalog_stamp stamp);

  /// The same, in a unit of work of its own.
  entry refresh(store&);

 private:
  mutable std::mutex mutex_;
  entry latest_ = std::make_shared<const published_catalog>();
};

/// Returns the catalog's version, which is the current one if it says nothing new. Throws `error`.
std::int64_t publish_catalog(store&, std::string_view toml, std::string_view file_name,
                             const randomness& = system_random);

}  // namespace bursar::persistence
